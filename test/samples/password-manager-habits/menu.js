addEventListener('message', ({ source }) => source.postMessage('the menu works', '*'));
