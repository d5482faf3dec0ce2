// Renders a message's Markdown as React elements. No HTML is ever built from it, and no image is loaded.

import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { Fragment, memo, type ReactNode } from 'react';
import { Link } from 'wouter';
import { useMembers } from '@/features/members/members';
import { useSession } from '@/features/session/session';
import { classes } from '@/ui/classes';
import { isSafeLink, OUTSIDE_LINK } from '@/ui/links';
import { splitMentions } from './mentions';

/** Anything nested deeper is shown as it was written. */
const DEEPEST = 16;

const LONGEST_KERNED = 2000;

const APP_PATH = /^\/(?:c|settings)\//;

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  return (
    <div className={classes('prose text-[14.5px]/[1.5]', text.length > LONGEST_KERNED && 'unkerned')}>
      {renderAll(parse(text), 0)}
    </div>
  );
});

function parse(text: string): Token[] {
  try {
    return Lexer.lex(text, { gfm: true, breaks: true });
  } catch {
    // The parser recurses, so thousands of nested quotes overflow the stack.
    return [{ type: 'html', block: true, raw: text }];
  }
}

function renderAll(tokens: Token[], depth: number): ReactNode {
  return tokens.map((token, index) => (
    <Fragment key={index}>{depth > DEEPEST ? token.raw : render(token as MarkedToken, depth)}</Fragment>
  ));
}

function render(token: MarkedToken, depth: number): ReactNode {
  const inner = (tokens: Token[]) => renderAll(tokens, depth + 1);
  switch (token.type) {
    case 'space':
    case 'def':
      return null;
    case 'paragraph':
      return <p>{inner(token.tokens)}</p>;
    case 'heading':
      // A message's headings are not part of the page's outline.
      return <p className="font-semibold">{inner(token.tokens)}</p>;
    case 'blockquote':
      return <blockquote>{inner(token.tokens)}</blockquote>;
    case 'list': {
      const items = token.items.map((item, index) => (
        <li key={index} className={item.task ? 'list-none' : undefined}>
          {inner(item.tokens)}
        </li>
      ));
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case 'checkbox':
      return <input type="checkbox" aria-label="Done" className="mr-2 -ml-5" checked={token.checked} disabled />;
    case 'code':
      return (
        <pre>
          <code>{token.text}</code>
        </pre>
      );
    case 'table':
      return renderTable(token, inner);
    case 'hr':
      return <hr />;
    case 'br':
      return <br />;
    case 'strong':
      return <strong>{inner(token.tokens)}</strong>;
    case 'em':
      return <em>{inner(token.tokens)}</em>;
    case 'del':
      return <del>{inner(token.tokens)}</del>;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'link':
      return renderLink(token.href, inner(token.tokens));
    case 'image':
      return renderLink(token.href, token.text || token.href);
    case 'escape':
      return token.text;
    case 'text':
      return token.tokens ? inner(token.tokens) : <Words text={token.text} />;
    case 'html':
      return token.block ? <p className="whitespace-pre-wrap">{token.raw.trimEnd()}</p> : token.raw;
    default:
      return token.raw;
  }
}

function renderLink(href: string, label: ReactNode) {
  if (APP_PATH.test(href)) return <Link href={href}>{label}</Link>;
  if (!isSafeLink(href)) return label;
  return (
    <a href={href} title={href} {...OUTSIDE_LINK}>
      {label}
    </a>
  );
}

function renderTable({ header, rows }: Tokens.Table, inner: (tokens: Token[]) => ReactNode) {
  const renderRow = (cells: Tokens.TableCell[], Cell: 'th' | 'td') =>
    cells.map((cell, index) => (
      <Cell key={index} style={{ textAlign: cell.align ?? undefined }}>
        {inner(cell.tokens)}
      </Cell>
    ));
  return (
    <div className="overflow-x-auto">
      <table>
        <thead>
          <tr>{renderRow(header, 'th')}</tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>{renderRow(row, 'td')}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Words({ text }: { text: string }) {
  const me = useSession().member.id;
  return splitMentions(text, useMembers()).map(({ text: part, member }, index) =>
    member ? (
      <span
        key={index}
        title={member.name}
        className={classes(
          'rounded px-0.5 font-medium',
          member.id === me ? 'bg-warning-soft text-warning' : 'bg-accent-soft text-accent-ink',
        )}
      >
        {part}
      </span>
    ) : (
      part
    ),
  );
}
