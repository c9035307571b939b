#include "test/tools/workbench.hpp"

using namespace tunable::test;

TEST_CASE("a table's rows are called as PyTorch calls them") {
  CHECK(Workbench().imported("name,type,op,m,n,k,batch,bias\n"
                             "a,bf16,TN,6144,1,4096,1,0\nb,tf32,NT,35,16,24,3,0\nc,fp32,TN,768,128,3072,1,1\n"
                             "d,fp8,TN,4096,64,4096,1,0\ne,fp64,NN,10,20,30,1,0\nf,int8,TN,512,64,512,1,0\n"
                             "again,bf16,TN,6144,1,4096,1,0\n") ==
        untuned({"Gemm_bf16_TN,m=6144 n=1 k=4096", "Gemm_tf32_NT,m=35 n=16 k=24 batch=3",
                 "Gemm_fp32_TN,m=768 n=128 k=3072 epilogue=bias",
                 "Gemm_e4m3_TN,m=4096 n=64 k=4096 in_place=0 align_a_scale=4 align_b_scale=4",
                 "Gemm_fp64_NN,m=10 n=20 k=30", "Gemm_int8_TN,m=512 n=64 k=512 starved=1"}));
}

TEST_CASE("a table is read as people type it") {
  const std::string table =
      GENERATE(as<std::string>(), "K, N, M, Op, Type, Bias\n4096, 8, 1024, tn, BF16, yes",
               "\xef\xbb\xbfsep=;\r\ntype;op;m;n;k;bias;;\r\n;;;\r\nbfloat16;TN;1024;8,0;4096;TRUE;;\r\n",
               "```\n|type|op|m|n|k|bias|\n|:--|--|--|--|--|--|\n|bf16|TN|1024|8|4096|1|\n```\n",
               "type,op,m,n,k,bias\nbf16,TN,1.024E+03,8.00E+00,4096,1\n",
               "My shapes\n\nName\tdtype\top\tm\tn\tk\tBatch Size\tbias\nx "
               "y\ttorch.bfloat16\tTN\t1024.0\t8\t4096\t\t1\n",
               "\"type\",\"op\",\"m\",\"n\",\"k\",\"bias\"\n# "
               "remark\n\"bf16\",\"TN\",\"1024\",\"8\",\"4096\",\"1\"\n",
               "type,op,m,n,k,bias\nbf16,TN,1024,8,4096,1\nbias,k,n,m,op,type\n1,4096,8,1024,TN,bf16\n");
  CHECK(Workbench().imported(table) == untuned({"Gemm_bf16_TN,m=1024 n=8 k=4096 epilogue=bias"}));
}

TEST_CASE("a table without transpositions is of linear layers, and says so") {
  const Workbench bench;
  const Finished finished = bench.succeeds({"import", data_file("linear_table.csv")});
  CHECK(finished.out == "Gemm_bf16_TN,m=1536 n=24 k=896 lda=896 ldb=896 ldc=1536 ldd=1536 epilogue=bias\n");
  CHECK_CONTAINS(finished.err, "row-major: M is tokens");
  const std::string scales = " in_place=0 align_a_scale=4 align_b_scale=4";
  CHECK(
      bench.imported("cu_num,K,N,M,bias,dtype,outdtype,scaleAB,bpreshuffle,us\n"
                     "80,64,32,1,False,torch.float16,torch.float32,False,False,2.5\n"
                     "80,64,32,16,False,torch.float8_e4m3fnuz,torch.float16,True,True,2.5\n"
                     "M,N,K,q_dtype_w\n8,32,64,torch.int8\n"
                     "M,N,K,a_type,b_type\n16,32,64,e5m2,e4m3\n") ==
      untuned({"Gemm_fp16_TN,m=32 n=1 k=64 type_d=fp32", "Gemm_e4m3_TN,m=32 n=16 k=64 type_d=fp16" + scales,
               "Gemm_int8_TN,m=32 n=8 k=64 starved=1", "Gemm_e4m3_TN,m=32 n=16 k=64 type_b=e5m2" + scales}));
}

TEST_CASE("a BLAS benchmark's table is column-major, with its layouts") {
  const Workbench bench;
  CHECK(bench.imported(data_text("blas_table.csv")) ==
        "Gemm_bf16_TN,m=160 n=48 k=512 lda=520 ldb=512 ldc=160 ldd=160\n");
  CHECK(bench.imported(
            "------ Times ------\n  m    n    k   a_t  b_t  precision  time (usec)\n"
            " 35   16  128    1    0      half      12\n 64    1   32    n    t     float       9\n") ==
        untuned({"Gemm_fp16_TN,m=35 n=16 k=128", "Gemm_fp32_NT,m=64 n=1 k=32"}));
  CHECK(bench.imported("M;N;K;A Transpose;B Transpose;Type\n35;16;128;FALSE;TRUE;fp64\n") ==
        untuned({"Gemm_fp64_NT,m=35 n=16 k=128"}));
}

TEST_CASE("a bias may be given by its length") {
  CHECK(Workbench().succeeds({"import", "--type", "bf16", data_file("bias_length.csv")}).out ==
        untuned({"Gemm_bf16_TN,m=2048 n=1500 k=512 epilogue=bias", "Gemm_bf16_TN,m=384 n=6 k=1536"}));
}

TEST_CASE("the CUTLASS profiler's table imports, with row-major outputs too") {
  const Workbench bench;
  const std::string table = data_text("cutlass_profiler.csv");
  CHECK(bench.imported(table) == untuned({"Gemm_fp16_TN,m=3000 n=512 k=768"}));
  CHECK(bench.imported(replaced(table, "f16:column,f16:column,1,0,1", "f16:row,f32:row,1,0.5,4")) ==
        untuned({"Gemm_fp16_NN,m=512 n=3000 k=768 batch=4 type_d=fp32 beta=nonzero"}));
  CHECK(bench.imported(replaced(table, "OperationKind", "Operation Kind")) == bench.imported(table));
  bench.write("conv.csv", replaced(table, "CUTLASS,gemm", "CUTLASS,conv2d"));
  CHECK_CONTAINS(bench.fails({"import", "conv.csv"}), "conv.csv:2: skipped 1 row: the operation 'conv2d'");
}

TEST_CASE("a flag gives the type of rows that have none, in every command that takes problems") {
  const Workbench bench;
  bench.write("t.csv", "B,M,N,K\n2, 8, 32, 64\nM,N,K,dtype\n8,16,24,fp32\n");
  CHECK(bench.succeeds({"import", "--type", "bf16", "t.csv"}).out ==
        untuned({"Gemm_bf16_TN,m=32 n=8 k=64 batch=2", "Gemm_fp32_TN,m=16 n=8 k=24"}));
  bench.succeeds({"tune", "--type", "fp16", "--search", "heuristic", "t.csv", "-o", "r.csv"});
  CHECK_CONTAINS(bench.read("r.csv"), "Gemm_fp16_TN,m=32 n=8 k=64 batch=2");
  for (const char* command : {"import", "tune", "bench"}) {
    CHECK_CONTAINS(bench.fails({command, "t.csv"}), "t.csv:1: the header has no column 'type'; add one, or");
    const Finished finished = bench.tunable({command, "--type", "fp7", "t.csv"});
    CHECK(finished.status == 2);
    CHECK_CONTAINS(finished.err, "the type 'fp7'");
  }
}

TEST_CASE("a row that only another tool runs is skipped in that tool's table") {
  const Workbench bench;
  bench.write("t.csv", "M,N,K,dtype,outdtype\n8,8,8,fp4,bf16\n8,8,8,int8,bf16\n8,8,8,bf16,bf16\n");
  const Finished finished = bench.succeeds({"import", "t.csv"});
  CHECK(finished.out == untuned({"Gemm_bf16_TN,m=8 n=8 k=8"}));
  CHECK_CONTAINS(finished.err, "t.csv:2: skipped 1 row: the type 'fp4'");
  CHECK_CONTAINS(finished.err, "t.csv:3: skipped 1 row: cuBLAS has no product of int8 and int8");
}

TEST_CASE("a column that isn't understood is named") {
  const Workbench bench;
  bench.write("t.csv", "type,op,m,n,k,biass\nbf16,TN,8,8,8,1\n");
  CHECK_CONTAINS(bench.succeeds({"import", "t.csv"}).err, "t.csv: the column 'biass' is ignored");
}

TEST_CASE("bad input gives the file, the line and the cause, and changes no output") {
  const std::string start = "type,op,m,n,k,bias\nbf16,TN,8,8,8,0\n";
  const auto [bytes, message] = GENERATE_COPY(table<std::string, std::string>({
      {start + "bf16,TN,8,eight,8,0\n", "bad:3: n is 'eight'"},
      {start + "bf16,TN,0,8,8,0\n", "bad:3: m is '0'"},
      {start + "bf16,TN,8,8,8.5,0\n", "bad:3: k is '8.5'"},
      {start + "bf16,TN,8,8,99999999999999999999,0\n", "bad:3: k is"},
      {start + "bf16,TN,2000000000,2000000000,2000000000,0\n", "bad:3: a matrix is too large"},
      {start + "bf16,TN,5.03E+04,8,8,0\n", "bad:3: m is '5.03E+04'"},
      {start + "bf16,TN,\"4,000\",8,8,0\n",
       "bad:3: m is '4,000', not a whole number from 1 to 2^31 - 1 written in full, without digit groups"},
      {std::string("m\0,\0n\0", 6), "UTF-16 without a byte order mark"},
      {start + "bf16,TN,8,8\n", "bad:3: k is missing"},
      {start + "bf16,TN,4,096,8,8,0\n", "bad:3: the row has 7 fields but the header has 6"},
      {start + "fp4,TN,8,8,8,0\n", "bad:3: the type 'fp4'"},
      {start + "bf16,TX,8,8,8,0\n", "bad:3: the op 'TX'"},
      {start + "bf16,TN,8,8,8,2\n", "bad:3: bias is '2'"},
      {start + "\"bf16,TN,8,8,8,0\n", "bad:3: column 1 has a quote that is never closed"},
      {"type,op,m,n\nbf16,TN,8,8\n", "bad:1: the header has no column 'k'"},
      {"type,op,m,n,k,M\nbf16,TN,8,8,8,8\n", "bad:1: the header has the column 'm' twice"},
      {start + "\x1a", "bad:3: the row is a single cell, '\\x1a'"},
      {"\"type,op,m,n,k\"\n\"bf16,TN,8,8,8\"\n", "bad:1: the whole row is one quoted cell"},
      {data_text("error_cell.csv"), "bad:2: m is '#N/A'"},
      {start + "#BEZUG!,TN,8,8,8,0\n", "bad:3: the type '#BEZUG!'"},
      {data_text("gemm_config.in"), "doesn't say which matrices are transposed"},
      {"M,N,K,dtype\n8,x,8,bf16\n", "bad:2: n is 'x'"},
      {"m,n,k,lda,type\n8,8,8,8,bf16\n", "bad:1: the header has 'lda' but no column 'op'"},
      {"m,n,k,layout,type\n8,8,8,NN,bf16\n", "bad:1: the header has 'layout' but no column 'op'"},
      {"m,n,k,transA,type\n8,8,8,N,bf16\n", "bad:1: the header has no column 'transB'"},
      {"m,n,k,a_t,b_t,type\n8,8,8,2,0,bf16\n", "bad:2: transA is '2'"},
      {"m n k a_t b_t type\n8 8 8 0 bf16\n", "bad:2: the row has 5 fields but the header has 6"},
      {"I! cuBLAS (v12.4) function cublasStatus_t cublasSgemm_v2() called:\ni!  m: type=int; val=8\n",
       "record one with CUBLASLT_LOG_LEVEL=2"},
      {"rocblas_create_handle,atomics_allowed\n", "ROCBLAS_LAYER=2"},
      {"type,op,m,n,k\n", "bad: the table has no rows"},
      {"\n \n", "bad: the file is empty"},
      {"\nhello \x1b[2J\n", "bad:2: 'hello \\x1b[2J' begins no known format"},
      {"\x1f\x8b\x08", "bad: the file is compressed"},
      {"GemmTunableOp_float_NN,nn_8_x_8\n", "bad:1: skipped 1 row: the params 'nn_8_x_8' can't be read"},
      {"version: 3\nresults {\n  hlo: 5\n}\n", "bad:3: Expected string"},
      {"\x08\x03\x22\x7f\x0a", "bad: these XLA autotuning results are damaged"},
      {"Validator,TUNABLESHIM_FORMAT,99\n", "TUNABLESHIM_FORMAT"},
      {"[2026-01-01 00:00:00][cublasLt][7][Api][cublasLtCreate] lightHandle=0X1\n", "CUBLASLT_LOG_LEVEL=2"},
  }));
  const Workbench bench;
  bench.write("good", start);
  bench.write("bad", bytes);
  bench.write("old", "kept");
  CHECK_CONTAINS(bench.fails({"import", "good", "bad"}), message);
  bench.fails({"import", "good", "bad", "-o", "new"});
  bench.fails({"import", "good", "bad", "-o", "old"});
  CHECK(bench.names() == Words{"bad", "good", "old"});
  CHECK(bench.read("old") == "kept");
}

TEST_CASE("import names the file that it can't read or write") {
  const Workbench bench;
  bench.write("r.csv", sample_results());
  CHECK_CONTAINS(bench.fails({"import", "absent.csv"}), "absent.csv: No such file");
  CHECK_CONTAINS(bench.fails({"import", "."}), "Is a directory");
  CHECK_CONTAINS(bench.fails({"import", "r.csv", "-o", "no/folder.csv"}), "no/folder.csv");
  CHECK_CONTAINS(bench.fails({"import", "r.csv", "-o", "./r.csv"}), "is an input");
  CHECK(bench.read("r.csv") == sample_results());
  CHECK(bench.shell("\"$0\" import r.csv > /dev/full").status == 1);
}
