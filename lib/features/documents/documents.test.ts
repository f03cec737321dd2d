import fc from 'fast-check';
import { marked } from 'marked';
import { expect, it } from 'vitest';
import type { Block } from './blocks';
import { renderHtml } from './html';
import { renderMarkdown } from './markdown';

const RENDERERS = {
  HTML: (blocks: Block[]) => renderHtml({ title: 'Title', description: '', blocks }),
  Markdown: (blocks: Block[]) => marked.parse(renderMarkdown(blocks), { async: false }),
};

const FRAGMENTS = [
  ...'-+=*_~#|\\`"<>&[]()!.:1a \n\t',
  ...[
    '```',
    '---',
    '1. ',
    '<b>',
    '](',
    'https://a.example',
    'www.a.example',
    'a@b.example',
    '\u001b[0m',
  ],
];
const userText = fc
  .string({ unit: fc.constantFrom(...FRAGMENTS), maxLength: 8 })
  .filter((text) => text.replaceAll('\u001b[0m', '').trim() !== '');

function blocksWith(text: string): Block[] {
  const paragraph: Block = { type: 'paragraph', text };
  return [
    { type: 'title', text, badge: { label: text, level: text }, summary: text },
    { type: 'section', title: text, blocks: [{ type: 'heading', text, aside: text }, paragraph] },
    { type: 'code', text },
    { type: 'fields', fields: [[text, text]] },
    { type: 'table', columns: [text], rows: [[text]] },
    { type: 'events', events: [{ at: '2026-03-10T12:00:00Z', text, aside: text, lines: [text] }] },
    { type: 'collapsed', title: text, blocks: [{ type: 'list', items: [[paragraph]] }] },
  ];
}

it.each(Object.entries(RENDERERS))(
  'never lets text add or remove an element in %s',
  (_, render) => {
    const tagsFor = (text: string) => render(blocksWith(text)).match(/<[^\s>]+/g);
    const expected = tagsFor('plain');
    fc.assert(
      fc.property(userText, (text) => void expect(tagsFor(text)).toEqual(expected)),
      { seed: 1, numRuns: 300 },
    );
  },
);

it.each(Object.entries(RENDERERS))('omits a section that has no content in %s', (_, render) => {
  const empty: Block[] = [
    { type: 'list', items: [] },
    { type: 'events', events: [] },
    { type: 'box', blocks: [{ type: 'table', columns: ['Name'], rows: [] }] },
  ];
  expect(render([{ type: 'section', title: 'Empty', blocks: empty }])).toBe(render([]));
});

it('keeps numbers and versions readable in the Markdown source', () => {
  const rows = [[-3, 29.5, '1.4.0', null]];
  expect(renderMarkdown([{ type: 'table', columns: ['A', 'B', 'C', 'D'], rows }])).toContain(
    '| -3 | 29.5 | 1.4.0 | – |',
  );
});
