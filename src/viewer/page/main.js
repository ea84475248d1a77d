// The entry point of the viewer's page. Each module observes the status that client.js polls.

import { connectComparison } from "./compare.js";
import { connectShortcuts } from "./shortcuts.js";
import { pollStatus } from "./client.js";
import { connectNavigation } from "./navigation.js";
import { connectPanel } from "./panel.js";
import { connectDisplay } from "./display.js";
import { connectStatus } from "./status.js";
import { connectToolbar } from "./toolbar.js";

connectDisplay();
connectPanel();
connectToolbar();
connectStatus();
connectComparison();
connectNavigation();
connectShortcuts();
pollStatus();
