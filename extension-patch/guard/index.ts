// The guard: the extension's worker, which alone decides tabs, origins, debugger methods and stop.

import { listenForConnectPages } from './connect.ts';
import { serveControlPages } from './control/pages.ts';
import { restOnActivation } from './debugger/background-work.ts';
import { listenToDebugger } from './debugger-events.ts';
import { listenForMarkedTabs } from './marked-tabs.ts';
import { watchKeptTabs } from './organize/kept-watch.ts';
import { restrainOtherClients } from './other-clients.ts';
import { closeFailedConnectPages } from './recovery/after-reload.ts';
import { findOrphans } from './recovery/orphans.ts';
import { trackActiveTabs } from './sharing/focus.ts';
import { stubTabGroups } from './sharing/tab-groups.ts';

stubTabGroups();
restrainOtherClients();
findOrphans();
trackActiveTabs();
restOnActivation();
listenToDebugger();
listenForMarkedTabs();
watchKeptTabs();
listenForConnectPages();
serveControlPages();
closeFailedConnectPages();
