package dev.oodrel.runtime;

import java.lang.reflect.Field;
import java.net.InetAddress;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Reads how a protocol handler of Tomcat is set up. It reads fields, since some getters change it.
 */
final class PortSettings {
    private static final Pattern PART =
            Pattern.compile(
                    "endpoint|socketProperties|compressionConfig|upgradeProtocols|sslHostConfigs|certificates");

    /** These tell two handlers of one JVM apart, or hold a value until it is used. */
    private static final Pattern NO_SETTING = Pattern.compile("domain|name|nameIndex");

    private final Map<String, String> values = new TreeMap<>();

    private PortSettings() {}

    static Map<String, String> of(Object handler) throws Exception {
        PortSettings settings = new PortSettings();
        settings.add("", handler);
        return settings.values;
    }

    private void add(String prefix, Object part) throws Exception {
        values.merge(prefix + "class", part.getClass().getName(), String::concat);
        for (Field field : Reflect.fields(part.getClass())) {
            String name = field.getName();
            Object value = field.get(part);
            if (value != null && PART.matcher(name).matches()) {
                for (Object member : membersOf(value)) {
                    add(prefix + name + ".", member);
                }
            } else if (!NO_SETTING.matcher(name).matches()) {
                values.merge(prefix + name, textOf(value), String::concat);
            }
        }
    }

    private static Collection<?> membersOf(Object value) {
        if (value instanceof Map) {
            return ((Map<?, ?>) value).values();
        }
        return value instanceof Collection ? (Collection<?>) value : Collections.singleton(value);
    }

    private static String textOf(Object value) throws KeyStoreException {
        StringBuilder text = new StringBuilder();
        if (value instanceof KeyStore) {
            KeyStore store = (KeyStore) value;
            for (String alias : Collections.list(store.aliases())) {
                text.append(alias).append(Objects.hashCode(store.getCertificate(alias)));
            }
        } else if (value instanceof Collection || value instanceof Object[]) {
            for (Object member :
                    value instanceof Collection
                            ? ((Collection<?>) value).toArray()
                            : (Object[]) value) {
                text.append(textOf(member));
            }
        } else if (Converter.isPlain(value)
                || value instanceof Enum
                || value instanceof Pattern
                || value instanceof InetAddress) {
            text.append(value).append(' ');
        }
        return text.toString();
    }
}
