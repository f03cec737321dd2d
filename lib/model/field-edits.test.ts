import { expect, it } from 'vitest';
import { followStep } from '@/tests/support/follow-edits';
import { describeEdit, toFieldEdit } from './field-edits';

const object = { kind: 'ImagePolicy', namespace: 'apps', name: 'web' };

it('names the fields to set and to delete, and never shows a null', () => {
  const patch = {
    metadata: { labels: { 'example.com/team': 'shop' } },
    spec: { policy: { numerical: null, alphabetical: { order: 'asc' } } },
  };
  expect(describeEdit(toFieldEdit({ object, patch }))).toEqual([
    'Edit ImagePolicy apps/web in Git:',
    `Set metadata.labels["example.com/team"] to 'shop'`,
    "Set spec.policy.alphabetical.order to 'asc'",
    'Delete spec.policy.numerical',
  ]);
});

it("appends a controller's flag, and keeps its other flags and containers", () => {
  const operations = [{ op: 'add', path: '/containers/1/args/-', value: '--concurrent=8' }];
  const pod = { containers: [{ args: ['proxy'] }, { args: ['--log-level=info'] }] };
  for (const line of describeEdit(toFieldEdit({ object, operations }))) followStep(pod, line);
  expect(pod).toEqual({
    containers: [{ args: ['proxy'] }, { args: ['--log-level=info', '--concurrent=8'] }],
  });
});

it.each([
  ['1.10'],
  ['>=1.0.0 <2.0.0'],
  ['*'],
  [''],
  ["^it's-\\d+ # two  spaces$"],
  ["req.tag == 'a'\n&& true"],
  [true],
  [{}],
  [[{ name: '*', matchLabels: { on: 'yes', null: '1', 'a.b/c': '' } }]],
])('shows the value %j so that YAML reads it back unchanged', (value) => {
  const manifest = {};
  const lines = describeEdit(toFieldEdit({ object, patch: { spec: { value } } }));
  for (const line of lines) followStep(manifest, line);
  expect(manifest).toEqual({ spec: { value } });
});
