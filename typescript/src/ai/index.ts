export { type MiddlewareOptions, memoryMiddleware } from "./middleware.js";
export { memoryTools, type ToolsOptions } from "./tools.js";
