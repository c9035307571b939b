/* The compiled kernels, as data. The build puts both files on the include path. */
        .section .rodata
        .globl  tunable_machine_code, tunable_portable_code
        .hidden tunable_machine_code, tunable_portable_code
        .balign 64
tunable_machine_code:
        .incbin "kernels.fatbin"
        .balign 64
tunable_portable_code:
        .incbin "kernels.ptx"
        .byte   0

        .section .note.GNU-stack, "", %progbits
