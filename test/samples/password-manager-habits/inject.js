// open: an open shadow root. late: after a delay. typing: a new frame at each input. reused: one frame for good.
// important: styles that outrank others. watchful: puts back a frame that is removed. stubborn: or that loads again.
const has = (habit) => document.forms[0]?.dataset.habits?.split(' ').includes(habit);
let shadow;
let frame;

function makeFrame() {
  const made = Object.assign(document.createElement('iframe'), { src: chrome.runtime.getURL('menu.html') });
  made.onload = () => has('stubborn') && made.contentDocument && show();
  return made;
}

/** The menu covers whatever is below the field. */
function show() {
  if (!shadow) {
    const host = document.body.appendChild(document.createElement('div'));
    shadow = host.attachShadow({ mode: has('open') ? 'open' : 'closed' });
    new MutationObserver(() => has('watchful') && !shadow.firstChild && show()).observe(shadow, { childList: true });
  }
  if (!frame || !has('reused')) shadow.replaceChildren((frame = makeFrame()));
  const top = document.activeElement.getBoundingClientRect().bottom;
  const rules = ['visibility: visible', 'position: fixed', 'left: 0', `top: ${top}px`];
  frame.style = rules.map((rule) => (has('important') ? `${rule} !important` : rule)).join(';');
}

function onField(event) {
  if (!event.target.matches('[data-habits] input')) return;
  // The other sample manager listens further on.
  if (event.type === 'focusin') event.stopPropagation();
  if (event.type === 'input' && !has('typing')) return;
  if (has('late')) setTimeout(show, 40);
  else show();
}

addEventListener('focusin', onField, true);
addEventListener('input', onField, true);
addEventListener('ask-menu', () => frame?.checkVisibility({ visibilityProperty: true }) && frame.contentWindow.postMessage('', '*'));
