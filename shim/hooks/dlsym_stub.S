/* The exported dlsym. The C library takes the scope of a look-up from the return address, so this jumps to
   the real one instead of calling it. Only names that start with "cublas" reach any more of the shim. */
#ifdef __x86_64__
        .text
        .globl  dlsym
        .type   dlsym, @function
dlsym:
        .cfi_startproc
        endbr64
        push    %rdi
        .cfi_adjust_cfa_offset 8
        push    %rsi
        .cfi_adjust_cfa_offset 8
        push    %rdx                    /* Aligns the stack. */
        .cfi_adjust_cfa_offset 8

        cmp     $-1, %rdi               /* RTLD_NEXT */
        je      .Lreal
        test    %rsi, %rsi
        jz      .Lreal
        .set    at, 0
        .irp    letter, 99, 117, 98, 108, 97, 115       /* One at a time: the name may be shorter. */
        cmpb    $\letter, at(%rsi)
        jne     .Lreal
        .set    at, at + 1
        .endr

        mov     24(%rsp), %rdx
        call    tunable_substitute
        test    %rax, %rax
        jz      .Lreal
        .cfi_remember_state
        add     $24, %rsp
        .cfi_adjust_cfa_offset -24
        ret

        .cfi_restore_state
.Lreal:
        call    tunable_real_dlsym
        pop     %rdx
        .cfi_adjust_cfa_offset -8
        pop     %rsi
        .cfi_adjust_cfa_offset -8
        pop     %rdi
        .cfi_adjust_cfa_offset -8
        jmp     *%rax
        .cfi_endproc
        .size   dlsym, . - dlsym

#elif defined(__aarch64__)
        .text
        .globl  dlsym
        .type   dlsym, %function
        .balign 4
dlsym:
        .cfi_startproc
        hint    #34                     /* bti c */
        stp     x29, x30, [sp, #-32]!
        .cfi_def_cfa_offset 32
        .cfi_offset x29, -32
        .cfi_offset x30, -24
        mov     x29, sp
        stp     x0, x1, [sp, #16]

        cmn     x0, #1                  /* RTLD_NEXT */
        b.eq    .Lreal
        cbz     x1, .Lreal
        .set    at, 0
        .irp    letter, 99, 117, 98, 108, 97, 115
        ldrb    w2, [x1, #at]
        cmp     w2, #\letter
        b.ne    .Lreal
        .set    at, at + 1
        .endr

        mov     x2, x30
        bl      tunable_substitute
        cbz     x0, .Lreal
        .cfi_remember_state
        ldp     x29, x30, [sp], #32
        .cfi_def_cfa_offset 0
        .cfi_restore x29
        .cfi_restore x30
        ret

        .cfi_restore_state
.Lreal:
        bl      tunable_real_dlsym
        mov     x16, x0                 /* A function's `bti c` accepts a jump through this register. */
        ldp     x0, x1, [sp, #16]
        ldp     x29, x30, [sp], #32
        .cfi_def_cfa_offset 0
        .cfi_restore x29
        .cfi_restore x30
        br      x16
        .cfi_endproc
        .size   dlsym, . - dlsym

#else
#error "tunableshim runs on x86-64 and aarch64"
#endif

        .section .note.GNU-stack, "", %progbits
