export {
  handleRequest as DELETE,
  handleRequest as GET,
  handleRequest as POST,
} from '@/app/request';
