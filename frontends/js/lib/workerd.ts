// workerd's side of the host.

import type { Platform } from "./host.js";

export const workerd: Platform = {
  sharesIo: false,
  pause: () => new Promise((resolve) => setTimeout(resolve, 0)),
};
