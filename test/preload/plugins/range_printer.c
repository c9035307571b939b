// An NVTX tool, loaded through NVTX_INJECTION64_PATH, that prints each range on stderr.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

static int push(const char* name) {
  fprintf(stderr, "nvtx push %s\n", name);
  return 0;
}

static int pop(void) {
  fputs("nvtx pop\n", stderr);
  return 0;
}

static int push_event(const nvtxEventAttributes_t* event) {
  return push(event->messageType == NVTX_MESSAGE_TYPE_ASCII ? event->message.ascii : "");
}

static int push_in_domain(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  (void)domain;
  return push_event(event);
}

static int pop_in_domain(nvtxDomainHandle_t domain) {
  (void)domain;
  return pop();
}

// Through void (*)(void), which converts to any function pointer without a warning.
#define INSTALL(table, id, function) (*(table)[id] = (NvtxFunctionPointer)(void (*)(void))(function))

__attribute__((visibility("default"))) int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const NvtxExportTableCallbacks* callbacks = get_table(NVTX_ETID_CALLBACKS);
  NvtxFunctionTable table = NULL;
  unsigned size = 0;
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size)) return 0;
  INSTALL(table, NVTX_CBID_CORE_RangePushA, push);
  INSTALL(table, NVTX_CBID_CORE_RangePushEx, push_event);
  INSTALL(table, NVTX_CBID_CORE_RangePop, pop);
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size)) return 0;
  INSTALL(table, NVTX_CBID_CORE2_DomainRangePushEx, push_in_domain);
  INSTALL(table, NVTX_CBID_CORE2_DomainRangePop, pop_in_domain);
  return 1;
}
