'use server';

// Each is a public endpoint, so its arguments are unknown until its operation has parsed them.
import type { ActionResult } from '@/lib/auth/scope/audited';
import type { ShareResult } from '@/lib/features/share/share';
import { getBackend } from '@/lib/server/instance';
import { run } from './request';

export async function reconcileAction(target: unknown, requestId?: unknown): Promise<ActionResult> {
  return run('reconcile', { target, requestId });
}

export async function rescanAction(target: unknown, requestId?: unknown): Promise<ActionResult> {
  return run('rescan', { target, requestId });
}

export async function reconcileChainAction(
  target: unknown,
  requestId?: unknown,
): Promise<ActionResult> {
  return run('reconcileChain', { target, requestId });
}

export async function suspendAction(
  target: unknown,
  reason: unknown,
  until?: unknown,
  requestId?: unknown,
): Promise<ActionResult> {
  return run('suspend', { target, reason, until, requestId });
}

export async function resumeAction(
  target: unknown,
  requestId?: unknown,
  isException?: unknown,
): Promise<ActionResult> {
  return run('resume', { target, isException, requestId });
}

export async function resultAction(requestId: unknown): Promise<ActionResult | null> {
  return getBackend().resultOf(requestId);
}

export async function freezeAction(
  environment: unknown,
  until: unknown,
  reason: unknown,
): Promise<ActionResult> {
  return run('freeze', { environment, until, reason });
}

export async function thawAction(environment: unknown): Promise<ActionResult> {
  return run('thaw', { environment });
}

export async function restartAction(target: unknown, requestId?: unknown): Promise<ActionResult> {
  return run('restart', { target, requestId });
}

export async function captureAction(target: unknown, requestId?: unknown): Promise<ActionResult> {
  return run('capture', { target, requestId });
}

export async function acknowledgeAction(id: unknown): Promise<ActionResult> {
  return run('acknowledge', { id });
}

export async function noteAction(
  id: unknown,
  text: unknown,
  isRestricted?: unknown,
): Promise<ActionResult> {
  return run('addNote', { id, text, isRestricted });
}

export async function closeAction(id: unknown): Promise<ActionResult> {
  return run('closeIncident', { id });
}

export async function muteAction(id: unknown, options: unknown): Promise<ActionResult> {
  return run('mute', { id, options });
}

export async function unmuteAction(id: unknown): Promise<ActionResult> {
  return run('unmute', { id });
}

export async function shareAction(request: unknown): Promise<ShareResult> {
  return run('createLink', { request });
}

export async function revokeAction(id: unknown): Promise<ActionResult> {
  return run('revokeLink', { id });
}
