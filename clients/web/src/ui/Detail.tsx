/** A sentence from the server, with what it puts between backticks set as code. */
export function Detail({ text }: { text: string }) {
  return text.split(/`([^`]+)`/).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <code key={index} className="rounded bg-selected px-1 text-[0.92em]">
        {part}
      </code>
    ),
  );
}
