/**
 * The words by which a field's name, id, label or placeholder says that it holds a secret. They are those of the ten
 * languages that the web uses most, and Chinese. Labels and patterns are both in small letters, with no accents.
 */

/** Longer text is a sentence that mentions a password, and not the name of a field for one. */
const LONGEST_NAME = 80;

const CODE = '(?:code|codigo|codice|kod|код)';

const PASSWORDS = [
  wholeWords(
    'pass ?(?:word|wd|phrase|code)',
    'pwd',
    'mot de passe',
    'contrasena',
    'senha',
    'palavra passe',
    'has[lł]o',
  ),
  wholeWords('(?:seed|recovery|secret) (?:phrase|key)', 'clave de acceso', 'парол[ья]'),
  /passwort|kennwort|wachtwoord|パスワード|パスコード|暗証番号|密[码碼]/,
];

const CODES = [
  wholeWords('t?otp\\d?', 'mfa', '2 fa', 'two factor', 'tan', 'пин', 'pin(?! ?code)'),
  wholeWords(
    '(?:one ?time|verification|verify|security|auth|authentication|authenticator(?: app)?|sms|login|recovery|backup|access|confirmation) ?code',
    `(?:\\d|six|four|eight) (?:digit|stellige\\p{L}?|cijferige|cyfrowy|значныи) ${CODE}`,
    `${CODE} (?:de|a|di) \\d (?:digitos|chiffres|cifre)`,
    `${CODE} (?:de |di |d )?(?:verifica|confirma|conferma|seguri|seguran|securite|sicurezza|autentica|authentifica)\\p{L}*`,
    `${CODE} (?:de un solo uso|de uso unico|a usage unique|monouso|weryfik\\p{L}+|bezpiecz\\p{L}+|jednoraz\\p{L}+|autoryz\\p{L}+)`,
    `${CODE} (?:подтверждения|безопасности)|(?:проверочныи|одноразовыи|eenmalige) ${CODE}`,
    // A code that was sent to the person, or that their app shows.
    `${CODE} (?:\\S+ ){0,4}(?:sent|sms|text message|authenticator|enviado|recu|envoye|ricevuto|inviato|смс)`,
  ),
  /(?:bestatigungs|sicherheits|verifizierungs|einmal|verificatie|beveiligings|bevestigings) ?code/,
  /(?:確認|認証|セキュリティ|ワンタイム|桁の)(?:コード|番号)|[验驗][证證][码碼]|安全[码碼]/,
];

const CARDS = [
  wholeWords('(?:card|cc) ?(?:number|num|no|expiry|exp)', '(?:credit|debit) ?card$', 'cv[vc]2?', 'csc', 'cryptogramme'),
  wholeWords('numero (?:de |do |di |de la |della )?(?:tarjeta|carte|cartao|carta)', 'numer karty', 'номер карты'),
  /(?:karten|kaart|creditcard)nummer|pruf(?:nummer|ziffer)|カード番号|卡[号號]/,
];

/** These are about a secret without being one. */
const ABOUT_A_SECRET = [
  wholeWords('hint', '^search', 'password length$', 'hinweis', 'pista', 'indice', 'dica', 'подсказка'),
  /ヒント|密[码碼]提示/,
  // "E-mail for the password reset", but not "E-mail verification code".
  wholeWords('^(?:\\S+ ){0,2}(?:e ?mail|phone|username)(?: address| number)? (?:for|to|used|where|pour|para|fur|voor)'),
  wholeWords('^(?:mfa|2 fa|two factor) (?:e ?mail|phone)(?: address| number)?$'),
  wholeWords('pin (?:title|description|name|link)', '(?:booking|reservation|order) confirmation', 'loyalty card'),
];

/** Judges a field's name, id, label or placeholder: `user[password]`, `cardNumber`, "Security code". */
export function namesSecretField(name: string): boolean {
  const words = name
    .slice(0, 10 * LONGEST_NAME)
    .replace(/([a-z])(?=[A-Z\d])|(\d)(?=[A-Za-z])/g, '$1$2 ')
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .normalize()
    .toLowerCase()
    .replace(/[^\p{L}\d]+/gu, ' ')
    .trim();
  const matches = (patterns: RegExp[]) => patterns.some((pattern) => pattern.test(words));
  return words.length <= LONGEST_NAME && [PASSWORDS, CODES, CARDS].some(matches) && !matches(ABOUT_A_SECRET);
}

/** Chinese and Japanese put no space between a Latin word and their own. */
function wholeWords(...patterns: string[]): RegExp {
  return new RegExp(`(?<![a-zа-я\\d])(?:${patterns.join('|')})(?![a-zа-я\\d])`, 'u');
}
