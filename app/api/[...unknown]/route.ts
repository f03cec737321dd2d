export function GET(): Response {
  return Response.json(
    { error: { code: 'not-found', message: 'There is no such route.' } },
    { status: 404 },
  );
}
