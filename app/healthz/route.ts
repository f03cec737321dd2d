export { handleRequest as GET } from '@/app/request';
