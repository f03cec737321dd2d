import type { ImageRepository } from '@/lib/model/objects';
import { isInProgress } from '@/lib/model/status';
import type { ObservedChange, Track } from './track';

const MAX_SCAN_TIMES = 20;

/**
 * The reflector sets Reconciling before each scan, so a live watch can time it. Returns whether to save the track
 * now: true for the first few timings, while later ones are saved with the next timeline entry.
 */
export function recordScanTime(
  track: Track,
  repository: ImageRepository,
  seen: ObservedChange,
): boolean {
  const { scanBeganAt, scanTimes: before } = track;
  const isScanning = isInProgress(repository);
  if (seen.isLive && !isScanning && scanBeganAt !== null && repository.ready?.status === 'True') {
    track.scanTimes = [...track.scanTimes, Math.round(seen.at - scanBeganAt)].slice(
      -MAX_SCAN_TIMES,
    );
  }
  track.scanBeganAt = seen.isLive && isScanning ? (track.inProgress ? scanBeganAt : seen.at) : null;
  return track.scanTimes.length > before.length;
}
