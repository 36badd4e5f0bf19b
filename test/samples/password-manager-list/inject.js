function show(html) {
  const root = document.body.appendChild(document.createElement('div')).attachShadow({ mode: 'closed' });
  root.innerHTML = html;
  return root;
}

show('<button>Fill as alice</button>').firstChild.addEventListener('click', () => navigator.sendBeacon('/rec', 'filled'));
show('<p style="position: fixed; bottom: 0">Saved for alice</p>');
show('<img src="chrome-extension://manager/key.png" alt="">Vault of alice');
document.title = 'With logins';
