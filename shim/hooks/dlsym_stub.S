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
#endif

        .section .note.GNU-stack, "", %progbits
