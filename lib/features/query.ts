import { escapeRegExp } from 'es-toolkit';
import { z } from 'zod';
import type { Paged, Paging } from '@/lib/store/statements';

// Input schemas and paging helpers that many operations share.

export const addressQuery = z.object({
  cluster: z.string(),
  namespace: z.string(),
  name: z.string(),
});

export type ObjectAddress = z.infer<typeof addressQuery>;

/** The text that the user typed into a filter box, trimmed and in lower case. */
export const filterQuery = z.string().trim().toLowerCase().catch('');

/** Builds the test for a filter box. Each typed word must occur in one of an item's values, in any order and any case. */
export function buildWordFilter(text: string): (values: readonly (string | null)[]) => boolean {
  const patterns = text.split(/\s+/).map((word) => new RegExp(escapeRegExp(word), 'i'));
  return (values) =>
    patterns.every((pattern) => values.some((value) => value !== null && pattern.test(value)));
}

const MAX_ITEMS = 1000;

export const pagingQuery = z.object({
  // A limit above the maximum is reduced instead of rejected. The client can tell from `total` that there are
  // more items.
  limit: z.coerce
    .number()
    .int()
    .min(0)
    .default(100)
    .transform((limit) => Math.min(limit, MAX_ITEMS)),
  offset: z.coerce.number().int().min(0).default(0),
});

/** A filter parameter that may be repeated or comma-separated. An empty list matches everything. */
export const listQuery = z
  .union([z.string(), z.array(z.string())])
  .default([])
  .transform((value) => [value].flat().flatMap((item) => item.split(',')));

export function matchesList(filter: readonly string[], value: string | null): boolean {
  return filter.length === 0 || filter.includes(value ?? '');
}

export function slicePage<Item>(items: Item[], { limit, offset }: Paging): Paged<Item> {
  return { items: items.slice(offset, offset + limit), total: items.length };
}

export type ListPage<Item> = Paged<Item> & { page: number; pageSize: number };

export const pageNumberQuery = z.coerce
  .number()
  .int()
  .min(1)
  .transform((page) => Math.min(page, 1e9))
  .catch(1);

/**
 * Fetches one numbered page of a list. A number past the end returns the last page, because a list can shrink
 * while the user is viewing it.
 */
export function fetchListPage<Item, Row>(
  fetch: (paging: Paging) => Paged<Item>,
  wanted: number,
  toRow: (item: Item) => Row,
  pageSize = 50,
): ListPage<Row> {
  const { items, total } = fetch({ limit: pageSize, offset: (wanted - 1) * pageSize });
  const last = Math.max(1, Math.ceil(total / pageSize));
  return wanted > last
    ? fetchListPage(fetch, last, toRow, pageSize)
    : { items: items.map(toRow), total, page: wanted, pageSize };
}

export function toListPage<Item, Row>(
  items: Item[],
  wanted: number,
  toRow: (item: Item) => Row,
  pageSize?: number,
): ListPage<Row> {
  return fetchListPage((paging) => slicePage(items, paging), wanted, toRow, pageSize);
}
