'use server';

// Each is a public endpoint, so its arguments are unknown until `lib/actions` has parsed them.
import { acknowledge, addNote, closeIncident } from '@/lib/actions/amend-incident';
import type { ActionResult } from '@/lib/actions/audited';
import { capture } from '@/lib/actions/capture';
import { hurry } from '@/lib/actions/hurry';
import { mute, unmute } from '@/lib/actions/mute';
import { reconcile } from '@/lib/actions/reconcile';
import { rescan } from '@/lib/actions/rescan';
import { restart } from '@/lib/actions/restart';
import { resume } from '@/lib/actions/resume';
import { revoke, share, type ShareResult } from '@/lib/actions/share';
import { suspend } from '@/lib/actions/suspend';
import { currentViewer } from './request';

export async function reconcileAction(target: unknown): Promise<ActionResult> {
  const { runtime, caller } = await currentViewer();
  return reconcile(runtime, caller, target);
}

export async function rescanAction(target: unknown): Promise<ActionResult> {
  const { runtime, caller } = await currentViewer();
  return rescan(runtime, caller, target);
}

export async function hurryAction(target: unknown): Promise<ActionResult> {
  const { runtime, caller } = await currentViewer();
  return hurry(runtime, caller, target);
}

export async function suspendAction(target: unknown, reason: unknown): Promise<ActionResult> {
  const { runtime, caller } = await currentViewer();
  return suspend(runtime, caller, target, reason);
}

export async function resumeAction(target: unknown): Promise<ActionResult> {
  const { runtime, caller } = await currentViewer();
  return resume(runtime, caller, target);
}

export async function restartAction(target: unknown): Promise<ActionResult> {
  const { runtime, caller } = await currentViewer();
  return restart(runtime, caller, target);
}

export async function captureAction(target: unknown): Promise<ActionResult> {
  const { runtime, caller } = await currentViewer();
  return capture(runtime, caller, target);
}

export async function acknowledgeAction(id: unknown): Promise<ActionResult> {
  const { runtime, caller } = await currentViewer();
  return acknowledge(runtime, caller, id);
}

export async function noteAction(id: unknown, text: unknown): Promise<ActionResult> {
  const { runtime, caller } = await currentViewer();
  return addNote(runtime, caller, id, text);
}

export async function closeAction(id: unknown): Promise<ActionResult> {
  const { runtime, caller } = await currentViewer();
  return closeIncident(runtime, caller, id);
}

export async function muteAction(id: unknown, options: unknown): Promise<ActionResult> {
  const { runtime, caller } = await currentViewer();
  return mute(runtime, caller, id, options);
}

export async function unmuteAction(id: unknown): Promise<ActionResult> {
  const { runtime, caller } = await currentViewer();
  return unmute(runtime, caller, id);
}

export async function shareAction(request: unknown): Promise<ShareResult> {
  const { runtime, caller } = await currentViewer();
  return share(runtime, caller, request);
}

export async function revokeAction(id: unknown): Promise<ActionResult> {
  const { runtime, caller } = await currentViewer();
  return revoke(runtime, caller, id);
}
