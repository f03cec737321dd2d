const TAG = /^\w[\w.-]{0,127}$/;

function tagsInJson(text: string): unknown[] | null {
  try {
    const parsed: unknown = JSON.parse(text);
    const lists = [
      parsed,
      ...Object.entries(parsed ?? {}).flatMap(([key, value]: [string, unknown]) =>
        /^tags$/i.test(key) ? [value] : [],
      ),
    ];
    return lists.find((each): each is unknown[] => Array.isArray(each)) ?? null;
  } catch {
    return null;
  }
}

/** Parses tags pasted from crane, skopeo or a registry API: plain tags, full image references, or JSON. */
export function parsePastedTags(text: string): { tags: string[]; ignored: number } {
  const words = (tagsInJson(text)?.map(String) ?? text.split(/[\s,;"']+/)).filter(
    (word) => word && word !== '-',
  );
  const tags = words
    .map((word) => word.replace(/@.*/s, '').split(':').at(-1) ?? '')
    .filter((tag) => TAG.test(tag));
  return { tags: [...new Set(tags)], ignored: words.length - tags.length };
}
