// Uses the search page in Chromium. The tests run in one process, so that they share one browser.

import "./handling.js";
import "./searches.js";
import "./troubles.js";
