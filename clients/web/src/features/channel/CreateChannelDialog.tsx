import { navigate } from 'wouter/use-browser-location';
import { api, call } from '@/api/client';
import { queryClient } from '@/api/queryClient';
import { Dialog, DialogActions } from '@/ui/Dialog';
import { Form, TextField } from '@/ui/Form';
import { channelsQuery } from './channels';
import { channelPath } from './place';

export function CreateChannelDialog({ onClose }: { onClose: () => void }) {
  async function create(value: (name: string) => string) {
    const channel = await call(api.POST('/v1/channels', { body: { name: value('name') } }));
    await queryClient.invalidateQueries({ queryKey: channelsQuery.queryKey });
    onClose();
    navigate(channelPath(channel));
  }

  return (
    <Dialog title="New channel" description="Everyone in the workspace can read and write in it." onClose={onClose}>
      <Form label="New channel" onSubmit={create}>
        <TextField
          name="name"
          label="Name"
          placeholder="launch-plan"
          hint="It is kept in lowercase, with hyphens between the words."
          autoComplete="off"
          required
          maxLength={64}
        />
        <DialogActions action="Create channel" />
      </Form>
    </Dialog>
  );
}
