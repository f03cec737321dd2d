import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Marked } from 'marked';
import { z } from 'zod';
import { notFound } from '@/lib/auth/scope/view-error';
import { read } from '@/lib/features/operation';

const markdown = new Marked({
  walkTokens(token) {
    if (token.type === 'link')
      token.href = String(token.href)
        .replace(/^([\w-]+)\.md/, '/docs/$1')
        .replace(/^openapi\.json$/, '/api/v1/$&');
  },
  renderer: {
    // Omit images. The package does not include the screenshots, and the reader can open the real pages.
    image: () => '',
    heading({ tokens, depth, text }) {
      const id = text
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-');
      return `<h${depth} id="${id}">${this.parser.parseInline(tokens)}</h${depth}>`;
    },
  },
});

/**
 * Renders a page from docs/ as HTML. The files are part of Tagtrail's package, so they work offline and need
 * no sanitising.
 */
export const manualPage = read({
  name: 'manual',
  input: z.object({ page: z.string() }),
  run({ server }, { page }): string {
    const folder = join(server.root, 'docs');
    const file = readdirSync(folder).find((name) => name === `${page}.md`);
    if (!file) throw notFound(`The manual has no page "${page}".`);
    const html = markdown.parse(readFileSync(join(folder, file), 'utf8'), { async: false });
    // Code blocks and tables can scroll sideways, so keyboard users must be able to tab to them.
    return html.replace(/<(pre|table)>/g, '<$1 tabindex="0">');
  },
});
