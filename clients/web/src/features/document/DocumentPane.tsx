import { EditorContent } from '@tiptap/react';
import { ArrowLeft, Download, FileQuestion, FileText, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import * as Y from 'yjs';
import type { Channel, Document } from '@/api/types';
import { channelPath } from '@/features/channel/place';
import { useSession } from '@/features/session/session';
import { IconButton } from '@/ui/Button';
import { Empty, Loaded, Loading } from '@/ui/states';
import { useStore } from '@/ui/store';
import { exportDocument, UNTITLED } from './actions';
import { useDocuments } from './documents';
import { Toolbar } from './editor/Toolbar';
import { useDocumentEditor } from './editor/useDocumentEditor';
import { Presence } from './Presence';
import { SaveStatus } from './SaveStatus';
import type { LiveDocument } from './sync/LiveDocument';
import { reloadDocument, useLiveDocument } from './sync/useLiveDocument';
import { Title, TITLE_ID } from './Title';
import { Trouble } from './Trouble';

const PAGE = 'mx-auto w-full max-w-3xl px-5 pt-8 sm:px-12 sm:pt-12';

export default function DocumentPane({ channel, id }: { channel: Channel; id: string }) {
  const documents = useDocuments(channel);
  const document = documents.data?.find((each) => each.id === id);
  if (document) return <OpenDocument channel={channel} document={document} />;
  return (
    <>
      <Header channel={channel} title="Document" />
      <Loaded what="the document" query={documents}>
        {() => (
          <Empty icon={FileQuestion} title="There is no such document">
            It isn’t in #{channel.name}. Check the link.
          </Empty>
        )}
      </Loaded>
    </>
  );
}

function Header({ channel, title, children }: { channel: Channel; title: string; children?: ReactNode }) {
  const close = () => navigate(channelPath(channel));
  return (
    <header className="flex h-13 shrink-0 items-center gap-1.5 border-b px-3 lg:pl-5">
      <IconButton label="Back to the chat" icon={ArrowLeft} className="lg:hidden" onClick={close} />
      <FileText className="text-faint max-lg:hidden" />
      <h2 className="mr-auto truncate text-[15px] font-semibold">
        <label htmlFor={TITLE_ID}>{title}</label>
      </h2>
      {children}
      <IconButton label="Close document" icon={X} className="max-lg:hidden" onClick={close} />
    </header>
  );
}

function OpenDocument({ channel, document }: { channel: Channel; document: Document }) {
  const live = useLiveDocument(document.id);
  return (
    <>
      <Header channel={channel} title={document.title}>
        {live && <Presence awareness={live.awareness} />}
        {live && <SaveStatus live={live} />}
        <IconButton label="Export as Markdown" icon={Download} onClick={() => exportDocument(document)} />
      </Header>
      {live && <Body key={live.doc.guid} live={live} document={document} />}
    </>
  );
}

type BodyProps = { live: LiveDocument; document: Document };

function Body({ live, document }: BodyProps) {
  if (useStore(live.loaded)) return <Editor live={live} document={document} />;
  return (
    <>
      <Trouble live={live} onReload={() => reloadDocument(document.id)} />
      <Loading what="the document" className={PAGE} />
    </>
  );
}

function Editor({ live, document }: BodyProps) {
  const me = useSession().member.id;
  const editor = useDocumentEditor(live);
  const writable = useStore(live.writable);
  const [isNew] = useState(document.title === UNTITLED && document.created_by === me);
  // An import takes its title from its opening heading. The title then shows only while it is being edited.
  const [heading] = useState(() => openingHeading(live));
  return (
    <>
      <Toolbar editor={editor} disabled={!writable} />
      <Trouble live={live} editor={editor} onReload={() => reloadDocument(document.id)} />
      <div className="relative flex-1 overflow-x-hidden overflow-y-auto">
        <div className={`${PAGE} flex min-h-full flex-col`}>
          <div className={heading === document.title ? 'not-focus-within:sr-only' : undefined}>
            <Title document={document} readOnly={!writable} focusFirst={isNew} onDone={() => editor.view.focus()} />
          </div>
          <EditorContent editor={editor} className="flex flex-1 flex-col" />
        </div>
      </div>
    </>
  );
}

function openingHeading({ doc }: LiveDocument) {
  const first = doc.getXmlFragment('default').firstChild;
  return first instanceof Y.XmlElement && first.nodeName === 'heading' ? first.toArray().join('') : undefined;
}
