import { OriginMatcher } from '../../../lib/policy/origins.ts';
import { alreadyGone } from '../../../lib/protocol/errors.ts';
import { WAY_TO_BLANK } from '../debugger/blank-page.ts';
import { writeRules } from '../origins/blocking.ts';
import { holderOf } from '../session.ts';
import {
  forgetKeptTab,
  keeperOf,
  keepersWithTabs,
  keptTabsLoaded,
  replaceKeptTab,
  storeKeptTabs,
} from './kept-tabs.ts';

interface FailedRequest {
  tabId: number;
  url: string;
  method: string;
  error: string;
  initiator?: string | undefined;
}

interface Commit {
  tabId: number;
  frameId: number;
  transitionType: string;
  transitionQualifiers: string[];
}

/** Kept tabs that were turned back from a hidden origin, for the command that is waiting for them to load. */
export const turnedBack = new Set<number>();

/** A sleeping worker hears only the listeners that it adds at once. They go again if no tab is kept. */
export function watchKeptTabs(): void {
  listen();
  void keptTabsLoaded.then(listenIfNeeded);
}

/** Once it resolves, a change to the kept tabs is in force. */
export async function applyKeptTabs(): Promise<void> {
  listenIfNeeded();
  await Promise.all([storeKeptTabs(), writeRules()]);
}

function listen(): void {
  chrome.tabs.onRemoved.addListener(letGo);
  chrome.tabs.onReplaced.addListener(onReplaced);
  chrome.webNavigation.onCommitted.addListener(onCommitted);
  chrome.webRequest.onErrorOccurred.addListener(onFailed, { urls: ['<all_urls>'], types: ['main_frame'] });
}

function listenIfNeeded(): void {
  if (!keepersWithTabs().length) {
    chrome.tabs.onRemoved.removeListener(letGo);
    chrome.tabs.onReplaced.removeListener(onReplaced);
    chrome.webNavigation.onCommitted.removeListener(onCommitted);
    chrome.webRequest.onErrorOccurred.removeListener(onFailed);
  } else if (!chrome.tabs.onRemoved.hasListener(letGo)) listen();
}

async function letGo(tabId: number): Promise<void> {
  await keptTabsLoaded;
  if (!keeperOf(tabId)) return;
  forgetKeptTab(tabId);
  turnedBack.delete(tabId);
  await applyKeptTabs();
}

async function onReplaced(newId: number, oldId: number): Promise<void> {
  await keptTabsLoaded;
  replaceKeptTab(newId, oldId);
  await applyKeptTabs();
}

/** A tab that the person has put to a use of their own is theirs. A script can go back to such an entry, too. */
async function onCommitted({ tabId, frameId, transitionType, transitionQualifiers: how }: Commit): Promise<void> {
  const isByPerson = transitionType === 'auto_bookmark' || how.includes('from_address_bar');
  if (frameId === 0 && isByPerson && !how.includes('forward_back') && !holderOf(tabId)) await letGo(tabId);
}

/** Only a navigation that the browser itself began has no initiator. A link cannot be told from a script. */
async function onFailed({ tabId, url, method, error, initiator }: FailedRequest): Promise<void> {
  await keptTabsLoaded;
  const keeper = keeperOf(tabId);
  if (!keeper || holderOf(tabId) || error !== 'net::ERR_BLOCKED_BY_CLIENT') return;
  if (!new OriginMatcher(keeper.hidden).hides(url)) return;
  if (!initiator) {
    await letGo(tabId);
    if (method === 'GET') await chrome.tabs.update(tabId, { url }).catch(alreadyGone);
    return;
  }
  turnedBack.add(tabId);
  // In front, the error page leaves the address for the person to confirm.
  const tab = await chrome.tabs.get(tabId).catch(alreadyGone);
  if (tab && !tab.active && !tab.incognito) await chrome.tabs.update(tabId, { url: WAY_TO_BLANK }).catch(alreadyGone);
}
