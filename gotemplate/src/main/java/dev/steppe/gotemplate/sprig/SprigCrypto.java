package dev.steppe.gotemplate.sprig;

import static java.util.Objects.requireNonNull;

import dev.steppe.gotemplate.EncodingFunctions;
import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.LosslessUtf8Codec;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Base64;
import java.util.Map;
import java.util.TreeSet;
import java.util.zip.Adler32;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.apache.commons.codec.digest.HmacUtils;
import org.apache.commons.lang3.ArrayUtils;
import org.bouncycastle.crypto.generators.OpenBSDBCrypt;
import org.bouncycastle.crypto.generators.SCrypt;

/** Sprig's digests, passwords and ciphers. */
final class SprigCrypto {
    private static final int BCRYPT_COST = 10;
    private static final int BLOCK_BYTES = 16;

    /** The shapes of a derived password, and the characters for each letter in them, from the Master Password algorithm. */
    private static final Map<String, String> PASSWORD_SHAPES = Map.of(
            "maximum", "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
            "long",
                    "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno CvcvnoCvccCvcv "
                            + "CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv "
                            + "CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno",
            "medium", "CvcnoCvc CvcCvcno",
            "short", "Cvcn",
            "basic", "aaanaaan aannaaan aaannaaa",
            "pin", "nnnn");

    private static final Map<Character, String> PASSWORD_LETTERS = Map.of(
            'C', "BCDFGHJKLMNPQRSTVWXYZ",
            'v', "aeiou",
            'c', "bcdfghjklmnpqrstvwxyz",
            'a', "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz",
            'n', "0123456789",
            'o', "@&%?,=[]_:-+*$#!'^~;()/.",
            'x', "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()");

    private SprigCrypto() {}

    static void addTo(SprigFunctions sprig) {
        sprig.add("sha1sum", 1, args -> EncodingFunctions.digest("SHA-1", args));
        sprig.alias("sha256sum", "sha256Hex");
        sprig.add("adler32sum", 1, args -> {
            Adler32 sum = new Adler32();
            sum.update(bytes(args, 0));
            return String.valueOf(sum.getValue());
        });
        sprig.add("bcrypt", 1, args -> bcrypt(args, 0));
        sprig.add("htpasswd", 2, args -> {
            if (args.text(0).contains(":")) {
                throw args.error("a user's name cannot hold a colon");
            }
            return args.text(0) + ":" + bcrypt(args, 1);
        });
        sprig.add("derivePassword", 5, SprigCrypto::derivePassword);
        sprig.add("encryptAES", 2, args -> args.text(1).isEmpty() ? "" : encrypt(args));
        sprig.add("decryptAES", 2, args -> args.text(1).isEmpty() ? "" : decrypt(args));
        // Lambdas, since a method reference would load the certificate library with the registry.
        sprig.add("genPrivateKey", 1, args -> Certificates.privateKey(args));
        sprig.add("buildCustomCert", 2, args -> Certificates.custom(args));
        sprig.add("genCA", 2, args -> Certificates.authority(args));
        sprig.add("genCAWithKey", 3, args -> Certificates.authority(args));
        sprig.add("genSelfSignedCert", 4, args -> Certificates.leaf(args, false));
        sprig.add("genSelfSignedCertWithKey", 5, args -> Certificates.leaf(args, false));
        sprig.add("genSignedCert", 5, args -> Certificates.leaf(args, true));
        sprig.add("genSignedCertWithKey", 6, args -> Certificates.leaf(args, true));
    }

    private static byte[] bytes(FunctionArguments args, int index) {
        return LosslessUtf8Codec.encode(args.text(index));
    }

    private static String bcrypt(FunctionArguments args, int password) {
        args.budget().chargeShare(100);
        return OpenBSDBCrypt.generate("2a", bytes(args, password), SprigRandom.bytes(BLOCK_BYTES), BCRYPT_COST);
    }

    /** The arguments are a counter, the kind of password, the master password, the user and the site. */
    private static String derivePassword(FunctionArguments args) {
        String shapes = PASSWORD_SHAPES.get(args.text(1));
        if (shapes == null) {
            throw args.error("the kind is one of " + new TreeSet<>(PASSWORD_SHAPES.keySet()));
        }
        args.budget().chargeShare(20);
        byte[] key = SCrypt.generate(bytes(args, 2), scoped(bytes(args, 3), 0).array(), 32_768, 8, 2, 64);
        byte[] seed = new HmacUtils("HmacSHA256", key)
                .hmac(scoped(bytes(args, 4), Integer.BYTES)
                        .putInt((int) args.integer(0))
                        .array());
        String[] choices = shapes.split(" ", -1);
        String shape = choices[Byte.toUnsignedInt(seed[0]) % choices.length];
        StringBuilder password = new StringBuilder();
        for (int i = 0; i < shape.length(); i++) {
            String letters = requireNonNull(PASSWORD_LETTERS.get(shape.charAt(i)));
            password.append(letters.charAt(Byte.toUnsignedInt(seed[i + 1]) % letters.length()));
        }
        return password.toString();
    }

    private static ByteBuffer scoped(byte[] name, int extraBytes) {
        byte[] scope = "com.lyndir.masterpassword".getBytes(StandardCharsets.UTF_8);
        return ByteBuffer.allocate(scope.length + Integer.BYTES + name.length + extraBytes)
                .put(scope)
                .putInt(name.length)
                .put(name);
    }

    private static String encrypt(FunctionArguments args) {
        byte[] vector = SprigRandom.bytes(BLOCK_BYTES);
        return Base64.getEncoder()
                .encodeToString(ArrayUtils.addAll(vector, aes(args, Cipher.ENCRYPT_MODE, vector, bytes(args, 1))));
    }

    private static String decrypt(FunctionArguments args) {
        byte[] all = Base64.getDecoder().decode(args.text(1));
        return LosslessUtf8Codec.decode(aes(
                args,
                Cipher.DECRYPT_MODE,
                Arrays.copyOf(all, BLOCK_BYTES),
                Arrays.copyOfRange(all, BLOCK_BYTES, all.length)));
    }

    /** The key is the password itself, cut or filled with zeros to 32 bytes. */
    private static byte[] aes(FunctionArguments args, int mode, byte[] vector, byte[] input) {
        try {
            Cipher cipher = Cipher.getInstance("AES/CBC/PKCS5Padding");
            cipher.init(mode, new SecretKeySpec(Arrays.copyOf(bytes(args, 0), 32), "AES"), new IvParameterSpec(vector));
            return cipher.doFinal(input);
        } catch (GeneralSecurityException _) {
            throw args.error("the key is wrong, or the text is damaged");
        }
    }
}
