// The subset strategy: what the chart declares must be in the live object. People may
// add keys to its maps, but no items to its lists.
'use strict';

const { isDeepStrictEqual } = require('node:util');

function describe(options) {
  const [unknown] = Object.keys(options);
  if (unknown !== undefined) {
    throw new Error(`unknown option "${unknown}"; this strategy takes no options`);
  }
  return { summary: 'Reverts declared fields, and leaves keys that people add' };
}

function check({ candidate, live, dryRuns }) {
  // The candidate, unlike desired, has the list items that admission injected.
  const repair = overlay(candidate, live);
  if (isDeepStrictEqual(repair, live)) {
    return { verdict: 'VERDICT_IN_SYNC' };
  }
  // The server may only have respelled a value, as it does 0.5 CPUs to "500m".
  if (dryRuns.length === 0) {
    return { verdict: 'VERDICT_NEEDS_DRY_RUN', object: repair };
  }
  const [{ result }] = dryRuns;
  if (isDeepStrictEqual(result, live)) {
    return { verdict: 'VERDICT_IN_SYNC' };
  }
  // Where an added key makes the repair invalid, it has to go.
  return { verdict: 'VERDICT_DRIFTED', object: result ? repair : candidate };
}

// overlay returns live, with all that is declared put back.
function overlay(declared, live) {
  if (Array.isArray(declared)) {
    const alike = Array.isArray(live) && live.length === declared.length;
    return declared.map((item, i) => (alike && item?.name === live[i]?.name ? overlay(item, live[i]) : item));
  }
  if (!isMap(declared) || !isMap(live)) {
    return declared;
  }
  const fields = new Map(Object.entries(live));
  for (const [key, value] of Object.entries(declared)) {
    if (value !== null) {
      fields.set(key, overlay(value, fields.get(key)));
    }
  }
  return Object.fromEntries(fields);
}

function isMap(value) {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

module.exports = { describe, check };
