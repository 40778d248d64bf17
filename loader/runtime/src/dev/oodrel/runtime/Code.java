package dev.oodrel.runtime;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Moves a method's code, and every offset into it, to make room at its start. */
final class Code {

    private static final int SAME_LOCALS = 64;
    private static final int RESERVED = 128;
    private static final int SAME_LOCALS_EXTENDED = 247;
    private static final int SAME_EXTENDED = 251;
    private static final int FULL = 255;
    private static final int OBJECT = 7;
    private static final int UNINITIALIZED = 8;

    private final ByteBuffer in;
    private final int shift;
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    private final DataOutputStream out = new DataOutputStream(bytes);

    private Code(ByteBuffer in, int shift) {
        this.in = in;
        this.shift = shift;
    }

    /** Takes and returns the body of a Code attribute. The texts are the class's constants. */
    static byte[] prefix(byte[] attribute, byte[] prologue, String[] texts) throws IOException {
        Code code = new Code(ByteBuffer.wrap(attribute), prologue.length);
        code.copyCode(prologue);
        code.copyAttributes(texts);
        return code.bytes.toByteArray();
    }

    private void copyCode(byte[] prologue) throws IOException {
        out.writeShort(Math.max(in.getChar(), Prologue.STACK));
        copyShort(0);
        int length = in.getInt();
        out.writeInt(length + shift);
        out.write(prologue);
        out.write(in.array(), in.position(), length);
        in.position(in.position() + length);
        for (int handlers = copyShort(0); handlers > 0; handlers--) {
            copyShort(shift);
            copyShort(shift);
            copyShort(shift);
            copyShort(0);
        }
    }

    /** Keeps what the verifier and stack traces need. The rest is for debuggers. */
    private void copyAttributes(String[] texts) throws IOException {
        ByteArrayOutputStream kept = new ByteArrayOutputStream();
        DataOutputStream keep = new DataOutputStream(kept);
        int count = 0;
        for (int attributes = in.getChar(); attributes > 0; attributes--) {
            int name = in.getChar();
            int length = in.getInt();
            Code table = new Code(ByteBuffer.wrap(in.array(), in.position(), length), shift);
            in.position(in.position() + length);
            if (texts[name].equals("StackMapTable")) {
                table.copyFrames();
            } else if (texts[name].equals("LineNumberTable")) {
                table.copyLines();
            } else {
                continue;
            }
            keep.writeShort(name);
            keep.writeInt(table.bytes.size());
            table.bytes.writeTo(keep);
            count++;
        }
        out.writeShort(count);
        kept.writeTo(out);
    }

    private void copyLines() throws IOException {
        for (int lines = copyShort(0); lines > 0; lines--) {
            copyShort(shift);
            copyShort(0);
        }
    }

    /** A frame's offset counts from the one before, so only the first moves. */
    private void copyFrames() throws IOException {
        int moved = shift;
        for (int frames = copyShort(0); frames > 0; frames--) {
            int kind = in.get() & 0xff;
            int offset = kind < RESERVED ? kind % SAME_LOCALS : in.getChar();
            if (kind < RESERVED) {
                kind = kind < SAME_LOCALS ? SAME_EXTENDED : SAME_LOCALS_EXTENDED;
            }
            out.write(kind);
            out.writeShort(offset + moved);
            moved = 0;
            if (kind == FULL) {
                copyTypes(copyShort(0));
                copyTypes(copyShort(0));
            } else {
                copyTypes(kind == SAME_LOCALS_EXTENDED ? 1 : kind - SAME_EXTENDED);
            }
        }
    }

    private void copyTypes(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            int tag = in.get();
            out.write(tag);
            if (tag == OBJECT || tag == UNINITIALIZED) {
                copyShort(tag == OBJECT ? 0 : shift);
            }
        }
    }

    private int copyShort(int plus) throws IOException {
        int value = in.getChar();
        out.writeShort(value + plus);
        return value;
    }
}
