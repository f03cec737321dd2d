import { onTestFinished } from 'vitest';
import { RULES } from '@/lib/rules/registry';
import type { Checks } from '@/lib/rules/rule';

/** Makes one check of a rule throw until the test ends. */
export function breakRule(code: string, kind: keyof Checks) {
  const { checks } = RULES.find((rule) => rule.code === code)!;
  const original = checks[kind];
  if (!original) throw new Error(`${code} has no check of ${kind}.`);
  Reflect.set(checks, kind, () => {
    throw new Error('boom');
  });
  onTestFinished(() => void Reflect.set(checks, kind, original));
}
