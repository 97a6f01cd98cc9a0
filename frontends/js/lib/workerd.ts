// workerd's side of the host.

import type { Platform } from "./host.js";

export const workerd: Platform = {
  sharesIo: false,
  // A Worker has 128 MiB, in which an instance that is replaced and the next one must fit for a while.
  maxBytes: 56 << 20,
  pause: () => new Promise((resolve) => setTimeout(resolve, 0)),
};
