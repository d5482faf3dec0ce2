import { useMutation, useQuery } from '@tanstack/react-query';
import { CircleCheck, Cpu } from 'lucide-react';
import { api, call } from '@/api/client';
import { queryClient } from '@/api/queryClient';
import type { Model } from '@/api/types';
import { useIsAdmin } from '@/features/session/session';
import { Button } from '@/ui/Button';
import { ConfirmButton } from '@/ui/Dialog';
import { Alert } from '@/ui/Form';
import { Loaded } from '@/ui/states';
import { modelQuery } from './model';
import { ModelForm } from './ModelForm';
import { Row, Section } from './parts';
import { PROVIDERS } from './providers';

export function ModelSettings() {
  const admin = useIsAdmin();
  const setting = useQuery(modelQuery);
  const test = useMutation({ mutationFn: () => call(api.POST('/v1/model/test')) });

  function show(model: Model | null) {
    test.reset();
    queryClient.setQueryData(modelQuery.queryKey, { model });
  }

  return (
    <Section title="Model" description="Every agent in this workspace uses it.">
      <Loaded what="the model" query={setting}>
        {({ model }) => (
          <div className="space-y-4">
            {model && (
              <div role="group" aria-label="In use" className="rounded-xl border">
                <Row picture={<Cpu />} title={model.model} detail={describe(model)}>
                  {admin && (
                    <>
                      <Button size="small" className="mr-1" busy={test.isPending} onClick={() => test.mutate()}>
                        Test
                      </Button>
                      <ConfirmButton
                        action="Remove"
                        subject="the model"
                        consequence="Plenum forgets its key, and agents can’t answer until another is set."
                        onConfirm={() => call(api.DELETE('/v1/model')).then(() => show(null))}
                      />
                    </>
                  )}
                </Row>
              </div>
            )}
            {test.error && <Alert text={test.error.message} />}
            {test.isSuccess && (
              <p
                role="status"
                className="flex items-center gap-2 rounded-lg bg-success/8 px-3 py-2 text-[13px] text-success"
              >
                <CircleCheck />
                The model answered.
              </p>
            )}
            {admin ? (
              <div className="rounded-xl border p-5">
                <ModelForm key={JSON.stringify(model)} saved={model} onSaved={show} />
              </div>
            ) : (
              <p className="text-muted">
                {model ? 'An admin can change it.' : 'None is set yet. Ask an admin to set one.'}
              </p>
            )}
          </div>
        )}
      </Loaded>
    </Section>
  );
}

function describe({ provider, base_url, has_key }: Model) {
  return [PROVIDERS[provider].label, base_url, has_key ? 'key stored' : 'no key'].filter(Boolean).join(' · ');
}
