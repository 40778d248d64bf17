package dev.oodrel.runtime;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;

/** Puts a call of {@link Hooks} before the code of some methods. See JVMS chapter 4. */
final class Patcher {

    private final ByteBuffer in;
    private final List<Hook> hooks;
    private final ByteArrayOutputStream rest = new ByteArrayOutputStream();
    private final DataOutputStream out = new DataOutputStream(rest);
    private String[] texts;
    private Prologue prologue;

    Patcher(byte[] classFile, List<Hook> hooks) {
        this.in = ByteBuffer.wrap(classFile);
        this.hooks = hooks;
    }

    byte[] patch() throws IOException {
        readConstants();
        int endOfConstants = in.position();
        prologue = new Prologue(texts.length);
        copy(6);
        copy(2 * copyShort());
        copyMembers(); // fields
        copyMembers(); // methods
        copy(in.remaining());

        ByteArrayOutputStream whole = new ByteArrayOutputStream();
        whole.write(in.array(), 0, 8);
        new DataOutputStream(whole).writeShort(prologue.constantCount());
        whole.write(in.array(), 10, endOfConstants - 10);
        whole.write(prologue.constants());
        rest.writeTo(whole);
        return whole.toByteArray();
    }

    private void readConstants() {
        take(8);
        texts = new String[in.getChar()];
        for (int i = 1; i < texts.length; i++) {
            int tag = in.get();
            if (tag == 1) {
                texts[i] = new String(take(in.getChar()), StandardCharsets.UTF_8);
            } else if (tag == 5 || tag == 6) {
                take(8);
                i++; // a long or a double counts twice
            } else if (tag == 7 || tag == 8 || tag == 16 || tag == 19 || tag == 20) {
                take(2);
            } else {
                take(tag == 15 ? 3 : 4);
            }
        }
    }

    private void copyMembers() throws IOException {
        for (int members = copyShort(); members > 0; members--) {
            copy(2);
            Hook hook = hookOf(texts[copyShort()], texts[copyShort()]);
            for (int attributes = copyShort(); attributes > 0; attributes--) {
                String name = texts[copyShort()];
                byte[] body = take(in.getInt());
                if (hook != null && name.equals("Code")) {
                    body = Code.prefix(body, prologue.of(hook), texts);
                    hook.applied = true;
                }
                out.writeInt(body.length);
                out.write(body);
            }
        }
    }

    private Hook hookOf(String name, String descriptor) {
        for (Hook hook : hooks) {
            if (hook.method.equals(name) && descriptor.startsWith(hook.parameters)) {
                return hook;
            }
        }
        return null;
    }

    private byte[] take(int count) {
        int start = in.position();
        in.position(start + count);
        return Arrays.copyOfRange(in.array(), start, start + count);
    }

    private void copy(int count) throws IOException {
        out.write(take(count));
    }

    private int copyShort() throws IOException {
        int value = in.getChar();
        out.writeShort(value);
        return value;
    }
}
