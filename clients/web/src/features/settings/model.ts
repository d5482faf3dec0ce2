import { queryOptions } from '@tanstack/react-query';
import { api, call } from '@/api/client';

export const modelQuery = queryOptions({ queryKey: ['model'], queryFn: () => call(api.GET('/v1/model')) });
