'use server';

// Each is a public endpoint, so its arguments are unknown until `lib/actions` has parsed them.
import type { ActionResult } from '@/lib/actions/audited';
import { capture } from '@/lib/actions/capture';
import { reconcile } from '@/lib/actions/reconcile';
import { rescan } from '@/lib/actions/rescan';
import { restart } from '@/lib/actions/restart';
import { resume } from '@/lib/actions/resume';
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
