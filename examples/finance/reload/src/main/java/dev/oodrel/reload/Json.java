package dev.oodrel.reload;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.StringJoiner;

/** The little JSON that the protocol needs. */
final class Json {

    private Json() {}

    static String error(String message) {
        return "{\"error\":" + quote(message) + "}";
    }

    /** The chain of causes on one line. */
    static String error(Throwable failure) {
        StringJoiner chain = new StringJoiner("; caused by ");
        Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Throwable cause = failure;
                cause != null && seen.add(cause);
                cause = cause.getCause()) {
            chain.add(cause.toString());
        }
        return error(chain.toString().replaceAll("\\s+", " "));
    }

    static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            if (c == '"' || c == '\\') {
                quoted.append('\\').append(c);
            } else if (c < ' ') {
                quoted.append(String.format("\\u%04x", (int) c));
            } else {
                quoted.append(c);
            }
        }
        return quoted.append('"').toString();
    }
}
