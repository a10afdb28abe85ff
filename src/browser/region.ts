import type { Pixels } from './image.js';

/** `right` and `bottom` are just outside it. */
type Box = { readonly left: number; readonly top: number; readonly right: number; readonly bottom: number };

// Compression moves single pixels a long way and leaves the mean of a few nearly alone. So shapes are compared as
// means of 2 by 2 pixels, and shades and colours as means of 8 by 8. JPEG is least faithful to colour.
const SHAPE = { size: 2, step: 1, limit: 52 };
const SHADE = { size: 8, step: 4, limit: 20 };
const COLOUR = { size: 8, step: 4, limit: 48 };
const LUMA = [0.299, 0.587, 0.114] as const;
const CHANNELS = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
] as const;

type Grain = typeof SHAPE;
type Weights = readonly [number, number, number];

/** Whether two frames of one size differ inside a box by more than a caret and compression would explain. */
export function differs(a: Pixels, b: Pixels, box: Box): boolean {
  const shapes = bounds(unlike(a, b, box, SHAPE, LUMA));
  if (shapes && !isCaret(shapes)) return true;
  const besideCaret = (cell: Box): boolean => shapes !== undefined && overlap(cell, shapes);
  const tints = [unlike(a, b, box, SHADE, LUMA), ...CHANNELS.map((weights) => unlike(a, b, box, COLOUR, weights))];
  return !tints.flat().every(besideCaret);
}

/** The cells whose means are too far apart. */
function unlike(a: Pixels, b: Pixels, box: Box, { size, step, limit }: Grain, [red, green, blue]: Weights): Box[] {
  const gap = (i: number): number => (a.data[i] ?? 0) - (b.data[i] ?? 0);
  const cells: Box[] = [];
  for (let top = box.top; top + size <= box.bottom; top += step) {
    for (let left = box.left; left + size <= box.right; left += step) {
      let sum = 0;
      for (let n = 0; n < size * size; n++) {
        const i = ((top + Math.floor(n / size)) * a.width + left + (n % size)) * 4;
        sum += red * gap(i) + green * gap(i + 1) + blue * gap(i + 2);
      }
      if (Math.abs(sum) > limit * size * size) cells.push({ left, top, right: left + size, bottom: top + size });
    }
  }
  return cells;
}

function bounds(cells: readonly Box[]): Box | undefined {
  if (cells.length === 0) return undefined;
  return cells.reduce((all, cell) => ({
    left: Math.min(all.left, cell.left),
    top: Math.min(all.top, cell.top),
    right: Math.max(all.right, cell.right),
    bottom: Math.max(all.bottom, cell.bottom),
  }));
}

/** One thin upright bar. The cells that see it reach a pixel past it on each side. */
function isCaret({ left, top, right, bottom }: Box): boolean {
  const [width, height] = [right - left - 2, bottom - top - 2];
  return height >= 10 && width <= Math.max(1, Math.round(height / 14));
}

function overlap(a: Box, b: Box): boolean {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}
