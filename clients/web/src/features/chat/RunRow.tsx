import { useMutation } from '@tanstack/react-query';
import { CircleAlert, CircleStop, FileText, RotateCw, Square } from 'lucide-react';
import { navigate } from 'wouter/use-browser-location';
import type { Run } from '@/api/types';
import { documentPath, usePlace } from '@/features/channel/place';
import { useMember } from '@/features/members/members';
import { Button } from '@/ui/Button';
import { classes } from '@/ui/classes';
import { Detail } from '@/ui/Detail';
import { notifyFailure } from '@/ui/toasts';
import { Markdown } from './Markdown';
import { Row } from './MessageRow';
import type { Room } from './room';

type RunProps = { room: Room; run: Run };

function useAgent(run: Run) {
  return useMember(run.agent) ?? { id: run.agent, kind: 'agent' as const, name: 'The agent' };
}

/** An agent at work: what it is doing, and its reply so far. */
export function ActiveRunRow({ room, run, draft }: RunProps & { draft: string | undefined }) {
  const agent = useAgent(run);
  const { channel, documentId } = usePlace();
  const stop = useMutation({ mutationFn: () => room.stopRun(run.id), onError: notifyFailure });
  const activity = run.state === 'queued' ? 'Waiting to start' : (run.activity ?? (draft ? 'Replying' : 'Thinking'));
  const { document } = run;

  return (
    <div role="group" aria-label={`${agent.name} is working`} data-run-state={run.state}>
      <Row author={agent}>
        {draft && (
          // A screen reader hears the reply once, when it is posted.
          <div aria-live="off">
            <Markdown text={draft} />
          </div>
        )}
        <div className="mt-0.5 flex flex-wrap items-center gap-2">
          <span className="flex min-w-0 items-center gap-2 pr-1 text-muted">
            <span className="size-2 shrink-0 animate-pulse rounded-full bg-accent" />
            <span className="truncate">{activity}</span>
          </span>
          {channel && document && document !== documentId && (
            <Button size="small" icon={FileText} onClick={() => navigate(documentPath(channel, document))}>
              Open document
            </Button>
          )}
          <Button size="small" icon={Square} busy={stop.isPending} onClick={() => stop.mutate()}>
            Stop
          </Button>
        </div>
      </Row>
    </div>
  );
}

const ENDINGS: Partial<Record<Run['state'], string>> = {
  failed: 'couldn’t finish',
  interrupted: 'was interrupted',
  stopped: 'was stopped',
};

/** A run that ended before it was done. */
export function UnfinishedRunRow({ room, run }: RunProps) {
  const title = `${useAgent(run).name} ${ENDINGS[run.state]}`;
  const retry = useMutation({ mutationFn: () => room.retryRun(run.id), onError: notifyFailure });
  const stopped = run.state === 'stopped';

  return (
    <div
      role="group"
      aria-label={title}
      data-run-state={run.state}
      className={classes(
        'my-1.5 mr-5 ml-16 flex items-start gap-2.5 rounded-lg border py-2 pr-2 pl-3',
        stopped ? 'bg-sunken' : 'border-danger/20 bg-danger-soft',
      )}
    >
      {stopped ? <CircleStop className="mt-1.5 text-muted" /> : <CircleAlert className="mt-1.5 text-danger" />}
      <div className="min-w-0 flex-1 py-1 wrap-anywhere">
        <p className="font-medium">{title}</p>
        {run.error && (
          <p className="text-[13px] text-muted">
            <Detail text={run.error} />
          </p>
        )}
      </div>
      <Button size="small" icon={RotateCw} busy={retry.isPending} onClick={() => retry.mutate()}>
        Retry
      </Button>
    </div>
  );
}
