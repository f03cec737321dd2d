import type { ImageRepository } from '@/lib/model/objects';
import { isInProgress } from '@/lib/model/status';
import type { ObservedChange, Track } from './track';

const MAX_SCAN_TIMES = 20;

/**
 * Times a registry scan, using the Reconciling condition that image-reflector-controller sets during each
 * scan. Returns true if the track should be saved now, which applies until the list of timings is full. Later
 * timings are saved with the next timeline entry.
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
