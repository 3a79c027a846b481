// Each indicator's figures by region, which the page holds compressed.

import { data } from "lib/data.js";

const bytes = Uint8Array.from(atob(data.regions), (letter) => letter.charCodeAt(0));
const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));

export const regionsOf = await new Response(unpacked).json();
