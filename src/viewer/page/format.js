// Formats numbers.

export const SI_PREFIXES = ["", "k", "M", "G", "T"];

/** @param {number} value */
export const formatNumber = (value, digits = 6) => String(Number(value.toPrecision(digits)));

/**
 * Formats `value` with an SI prefix, such as "1.25 M".
 * @param {number} value
 */
export function formatCount(value) {
  const rounded = Number(value.toPrecision(3));
  const prefixIndex = Math.min(Math.floor(Math.log10(Math.max(rounded, 1)) / 3), SI_PREFIXES.length - 1);
  return prefixIndex === 0
    ? value.toFixed(0)
    : `${(rounded / 1000 ** prefixIndex).toPrecision(3)} ${SI_PREFIXES[prefixIndex]}`;
}

/** @param {number} seconds */
export function formatDuration(seconds) {
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  const minutes = Math.floor(seconds / 60);
  const remainingSeconds = Math.floor(seconds % 60);
  return minutes < 60 ? `${minutes} m ${remainingSeconds} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} m`;
}

/** @param {number} fraction */
export const formatPercentage = (fraction) => `${formatNumber(100 * fraction, fraction >= 1 ? 3 : 2)}%`;
