import { ignoring } from '../../../../lib/async/catching.ts';
import { refuseId } from '../../../../lib/policy/layout.ts';
import { blockedOrigin, isWebUrl } from '../../../../lib/policy/origins.ts';
import { BridgeError } from '../../../../lib/protocol/errors.ts';
import type { ParamsOf } from '../../../../lib/protocol/messages.ts';
import type { Bookmark, BookmarkFields } from '../../../../lib/protocol/requests/organize.ts';
import type { Session } from '../../sessions/session.ts';

type Node = chrome.bookmarks.BookmarkTreeNode;

/** Each folder comes before what it holds. A folder with nothing but hidden bookmarks in it is hidden too. */
export async function listBookmarks(session: Session): Promise<Bookmark[]> {
  const isShown = ({ url, children = [] }: Node): boolean =>
    url === undefined ? !children.length || children.some(isShown) : isOpenTo(session, url);
  const flatten = (nodes: Node[], parent_id: string | null, path: string[]): Bookmark[] =>
    nodes.flatMap(({ id, title, url = null, children = [] }, index) => [
      { id, parent_id, index, title, url, folder: path.join('/') },
      ...flatten(children.filter(isShown), id, [...path, title]),
    ]);
  const [root] = await chrome.bookmarks.getTree();
  return flatten(root?.children ?? [], null, []);
}

export async function createBookmark(session: Session, fields: BookmarkFields): Promise<Bookmark> {
  const { title, url } = fields;
  const place = await checkFields(session, await listBookmarks(session), fields);
  const { id } = await chrome.bookmarks.create({ title, url, ...place });
  return find(await listBookmarks(session), id);
}

export async function updateBookmark(session: Session, { id, ...fields }: ParamsOf<'bookmarks.update'>) {
  const all = await listBookmarks(session);
  const bookmark = findChangeable(all, id);
  const { title, url, parentId = bookmark.parent_id ?? '', index } = fields;
  if (url !== undefined && bookmark.url === null) throw misuse(`The bookmark "${id}" is a folder, which has no URL.`);
  if (withContents(all, id).includes(parentId)) throw misuse(`The bookmark "${id}" cannot move into itself.`);
  const others = all.filter((each) => each !== bookmark);
  const place = await checkFields(session, others, { ...fields, parentId });

  if (parentId !== bookmark.parent_id || index !== undefined) await chrome.bookmarks.move(id, place);
  await chrome.bookmarks.update(id, { title, url });
  return find(await listBookmarks(session), id);
}

/** One by one, so that a folder stays for the sake of the hidden bookmarks in it. */
export async function removeBookmark(session: Session, { id, recursive }: ParamsOf<'bookmarks.remove'>) {
  const all = await listBookmarks(session);
  findChangeable(all, id);
  const ids = withContents(all, id);
  if (ids.length > 1 && !recursive) {
    const remedy = 'Nothing was changed. Add "recursive": true to remove it with its contents.';
    throw new BridgeError('bad_usage', `The bookmark "${id}" is a folder that is not empty.`, remedy);
  }
  for (const each of ids.toReversed()) {
    if (!(await chrome.bookmarks.getChildren(each).catch(ignoring(/^Can't find bookmark/)))?.length)
      await chrome.bookmarks.remove(each);
  }
  return ids;
}

/** Gives the place as the browser counts it, hidden bookmarks included. */
async function checkFields(session: Session, all: Bookmark[], { url, parentId, index }: BookmarkFields) {
  if (url !== undefined && !isOpenTo(session, url)) throw blockedOrigin('That address');
  if (parentId === undefined) return {};
  if (find(all, parentId).url !== null) throw misuse(`The bookmark "${parentId}" is not a folder.`);
  const follower = all.filter(({ parent_id }) => parent_id === parentId)[index ?? Infinity];
  return { parentId, index: follower && (await chrome.bookmarks.get(follower.id))[0]?.index };
}

/** A bookmarklet is script, and a file's address is a path on the person's machine. */
function isOpenTo({ origins }: Session, url: string): boolean {
  return isWebUrl(url) && !origins.hides(url);
}

function withContents(all: Bookmark[], id: string): string[] {
  const ids = new Set([id]);
  for (const bookmark of all) if (ids.has(bookmark.parent_id ?? '')) ids.add(bookmark.id);
  return [...ids];
}

function find(all: Bookmark[], id: string): Bookmark {
  return all.find((bookmark) => bookmark.id === id) ?? refuseId('bookmark', id);
}

function findChangeable(all: Bookmark[], id: string): Bookmark {
  const bookmark = find(all, id);
  if (bookmark.parent_id === null) throw misuse(`The bookmark "${id}" is one of the browser's own folders.`);
  return bookmark;
}

function misuse(cause: string): BridgeError {
  return new BridgeError('bad_usage', cause, 'Nothing was changed. See bookmark-list for what is where.');
}
