package dev.oodrel.runtime;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/**
 * The instructions that call {@link Hooks}, and their constants. They name JDK types alone, so they
 * link in any class loader and module, and the boot class path stays as it is. They do not branch.
 */
final class Prologue {

    static final int STACK = 5;

    private static final int NOP = 0x00;
    private static final int ICONST_0 = 0x03;
    private static final int LDC_W = 0x13;
    private static final int ALOAD = 0x19;
    private static final int ASTORE = 0x3a;
    private static final int AASTORE = 0x53;
    private static final int POP = 0x57;
    private static final int DUP = 0x59;
    private static final int INVOKEVIRTUAL = 0xb6;
    private static final int INVOKESTATIC = 0xb8;
    private static final int INVOKEINTERFACE = 0xb9;
    private static final int ANEWARRAY = 0xbd;
    private static final int CHECKCAST = 0xc0;

    private static final int TEXT = 1;
    private static final int CLASS = 7;
    private static final int STRING = 8;
    private static final int METHOD = 10;
    private static final int INTERFACE_METHOD = 11;
    private static final int NAME_AND_TYPE = 12;

    private static final String LOADER = "java/lang/ClassLoader";
    private static final String FUNCTION = "java/util/function/Function";

    private final ByteArrayOutputStream constants = new ByteArrayOutputStream();
    private final DataOutputStream pool = new DataOutputStream(constants);
    private final ByteArrayOutputStream code = new ByteArrayOutputStream();
    private int constantCount;

    Prologue(int constantCount) {
        this.constantCount = constantCount;
    }

    int constantCount() {
        return constantCount;
    }

    byte[] constants() {
        return constants.toByteArray();
    }

    byte[] of(Hook hook) throws IOException {
        code.reset();
        withConstant(
                INVOKESTATIC, method(METHOD, LOADER, "getSystemClassLoader", "()L" + LOADER + ";"));
        withConstant(LDC_W, constant(STRING, text("dev.oodrel.runtime.Hooks")));
        withConstant(
                INVOKEVIRTUAL,
                method(METHOD, LOADER, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;"));
        withConstant(
                INVOKEVIRTUAL,
                method(METHOD, "java/lang/Class", "newInstance", "()Ljava/lang/Object;"));
        withConstant(CHECKCAST, type(FUNCTION));
        emit(ICONST_0 + 3);
        withConstant(ANEWARRAY, type("java/lang/Object"));
        emit(DUP, ICONST_0);
        withConstant(LDC_W, constant(STRING, text(hook.event)));
        emit(AASTORE);
        emit(DUP, ICONST_0 + 1, ALOAD, hook.first, AASTORE);
        emit(DUP, ICONST_0 + 2, ALOAD, hook.second, AASTORE);
        withConstant(
                INVOKEINTERFACE,
                method(
                        INTERFACE_METHOD,
                        FUNCTION,
                        "apply",
                        "(Ljava/lang/Object;)Ljava/lang/Object;"));
        emit(2, 0);
        if (hook.replaces == null) {
            emit(POP);
        } else {
            withConstant(CHECKCAST, type(hook.replaces));
            emit(ASTORE, hook.second);
        }
        // A switch is aligned to four bytes.
        while (code.size() % 4 != 0) {
            emit(NOP);
        }
        return code.toByteArray();
    }

    private void emit(int... bytes) {
        for (int one : bytes) {
            code.write(one);
        }
    }

    private void withConstant(int opcode, int index) {
        emit(opcode, index >> 8, index);
    }

    private int method(int tag, String owner, String name, String descriptor) throws IOException {
        return constant(tag, type(owner), constant(NAME_AND_TYPE, text(name), text(descriptor)));
    }

    private int type(String name) throws IOException {
        return constant(CLASS, text(name));
    }

    private int text(String value) throws IOException {
        pool.write(TEXT);
        pool.writeUTF(value);
        return constantCount++;
    }

    private int constant(int tag, int... indexes) throws IOException {
        pool.write(tag);
        for (int index : indexes) {
            pool.writeShort(index);
        }
        return constantCount++;
    }
}
