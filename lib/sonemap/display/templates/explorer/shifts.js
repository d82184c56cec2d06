"use strict";
// Data Shifts and Cluster Shifts, as in sonemap/maps/shifts.py. The tests hold the two to each other.

const place = (map, unit) => [Math.floor(unit / map.height), unit % map.height];

function near(map, a, b, radius) {
  const dx = Math.floor(a / map.height) - Math.floor(b / map.height), dy = (a % map.height) - (b % map.height);
  return dx * dx + dy * dy <= radius * radius;
}

/** Group the tracks that share both their source unit and their target unit. */
function arrowsBetween(source, target) {
  const arrows = new Map();
  source.units.forEach((from, track) => {
    const to = target.units[track], id = from * target.width * target.height + to;
    if (!arrows.has(id)) arrows.set(id, { from, to, tracks: [] });
    arrows.get(id).tracks.push(track);
  });
  return [...arrows.values()];
}

/** Return the arrows, each with its kind: stable, adjacent, outlier or unclassed. */
function dataShifts(source, target, { sourceRadius, targetRadius, cumulative, percent, stable, outlier }) {
  const arrows = arrowsBetween(source, target), byUnit = Map.groupBy(arrows, (arrow) => arrow.from);
  const size = (list) => list.reduce((sum, arrow) => sum + arrow.tracks.length, 0);
  const around = (unit) => [...byUnit].flatMap(([other, list]) => (near(source, unit, other, sourceRadius) ? list : []));
  const reaches = (arrow, threshold) => (percent ? 100 * arrow.kept >= threshold * arrow.old : arrow.kept >= threshold);
  for (const [unit, own] of byUnit) {
    const neighbours = around(unit), old = size(cumulative ? neighbours : own);
    for (const arrow of own) {
      arrow.old = old;
      arrow.kept = size(cumulative ? neighbours.filter((other) => near(target, arrow.to, other.to, targetRadius)) : [arrow]);
    }
  }
  for (const [unit, own] of byUnit) {
    const anchors = around(unit).filter((other) => reaches(other, stable));
    for (const arrow of own) {
      if (reaches(arrow, stable)) arrow.kind = "stable";
      else if (anchors.some((other) => near(target, arrow.to, other.to, targetRadius))) arrow.kind = "adjacent";
      else arrow.kind = reaches(arrow, outlier) ? "outlier" : "unclassed";
    }
  }
  return arrows;
}

/** Pair the clusters greedily by confidence. Return the arrows, and each source cluster's pair. */
function clusterShifts(source, target, count) {
  const these = source.clusters[count - 1], those = target.clusters[count - 1], k = Math.max(...these) + 1;
  const counts = new Array(k * k).fill(0), sizes = new Array(k).fill(0), partners = new Array(k).fill(-1);
  source.units.forEach((unit, track) => {
    counts[these[unit] * k + those[target.units[track]]]++;
    sizes[these[unit]]++;
  });
  const share = (pair) => counts[pair] / (sizes[Math.floor(pair / k)] || 1);
  for (const pair of [...counts.keys()].sort((a, b) => share(b) - share(a) || b - a)) {
    if (partners[Math.floor(pair / k)] < 0 && !partners.includes(pair % k)) partners[Math.floor(pair / k)] = pair % k;
  }
  const arrows = arrowsBetween(source, target);
  for (const arrow of arrows) arrow.kind = partners[these[arrow.from]] === those[arrow.to] ? "stable" : "outlier";
  const pairs = partners.map((partner, cluster) => ({
    partner,
    tracks: [...source.units.keys()].filter((track) => these[source.units[track]] === cluster),
    partnerTracks: [...target.units.keys()].filter((track) => those[target.units[track]] === partner),
    kept: counts[cluster * k + partner],
    share: share(cluster * k + partner),
  }));
  return { arrows, pairs };
}
