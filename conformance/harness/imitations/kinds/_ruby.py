"""The Ruby of templates. For each sort of value: its simplest forms, and those made of others.

Forms are parted by line breaks and by three blanks. A «sort» stands for an expression of it.
"""

import re


def forms(table: str) -> list[str]:
    return re.split(r"\n| {3}", table.strip()) if table else []


TEXT = r"""
«text».upcase   «text».downcase   «text».capitalize   «text».swapcase   «text».strip
«text».lstrip   «text».rstrip   «text».chomp   «text».chomp(«text»)   «text».chop   «text».reverse
(«text» + «text»)   («text» * «small»)   «text»[«small»].to_s   «text»[«small», «small»].to_s
«text»[«range»].to_s   «text»[«pattern»].to_s   «text»[«pattern», 1].to_s   «text».shellescape
«text».sub(«pattern», «replacement»)   «text».gsub(«pattern», «replacement»)
«text».gsub(«text», «replacement»)   «text».gsub(«pattern») { |m| m.upcase + $1.to_s }
«text».gsub(«pattern», 'a' => 1)   «text».tr(«letters», «letters»)   «text».delete(«letters»)
«text».ljust(«small»)   «text».rjust(9, «text»)   «text».center(11, '-=')   "#{«any»}-#{«any»}"
«text».delete_prefix(«text»)   «text».delete_suffix(«text»)   «list».join(«text»)   «list».join
«any».to_s   «any».inspect   «any».to_json   «any».to_yaml   «any».class.to_s   «integer».to_s(16)
('%-5s|%03d' % [«any», «integer»])   format('%.2f', «float»)   («test» ? «text» : «text»)
File.basename(«text»)   File.basename(«text», '.*')   File.dirname(«text»)   File.extname(«text»)
File.join(«text», «text»)   Regexp.escape(«text»)   «pattern».source   «pattern».to_s
«pattern».inspect   Base64.encode64(«text»)   ERB::Util.url_encode(«text»)   «list».shelljoin
«text».to_sym.inspect   String(«any»)   JSON.pretty_generate(«any»)   («list» * ',')
"""
INTEGER = """
(«integer» + «integer»)   («integer» - «integer» * «small»)   («integer» / «small»)
(«integer» % «small»)   («small» ** «small»)   («integer» << «small»)   («integer» >> «small»)
(«integer» & «integer»)   («integer» | 8)   -«integer»   «integer».abs   «integer».succ
«text».to_i   «text».to_i(16)   «text».length   «text».bytesize   «text».count(«letters»)
«text».index(«text»).to_i   («text» =~ «pattern»).to_i   «text».ord   «text».casecmp(«text»)
«float».to_i   «float».round   «float».ceil   «float».floor   «list».size   «list».count(«any»)
«numbers».sum   «numbers».inject(:+).to_i   «numbers».reduce(1) { |a, b| a * b % 97 }   «hash».size
«numbers».max.to_i   Integer(«text»)   («any» <=> «any»).to_i   «list».index(«any»).to_i
"""
FLOAT = """
(«float» + «integer»)   («float» * «float»)   («integer» / «float»)   («float» - «float»)
«integer».to_f   «text».to_f   «float».round(2)   «float».round(«small»)   «float».abs
Float(«text»)
(«float» ** 2)   Math.sqrt(«integer»)   Math.log2(«integer»)   («float» % 3)   [«float», 1].max
"""
TEST = """
(«any» == «any»)   («any» != «any»)   («integer» < «float»)   («text» >= «text»)   !«any»
(«test» && «any»)   («any» || «any»)   («test» and not «test»)   «any».nil?   «text».empty?
«any».is_a?(«class»)   («class» === «any»)   «any».respond_to?(:each)   «any».eql?(«any»)
«text».include?(«text»)   «text».start_with?(«text»)   «text».end_with?(«text», 'a')
«text».match?(«pattern»)   («text» !~ «pattern»)   «list».include?(«any»)   «list».any?
«list».all? { |x| x }   «list».none?   «hash».key?(«text»)   «hash».value?(«any»)   «integer».even?
«integer».between?(1, 9)   («range»).include?(«integer»)   «text».casecmp?(«text»)
«hash».any? { |k, v| v }   defined?(@value)   defined?(@unset)
"""
NUMBERS = """
«numbers».sort   «numbers».reverse   «numbers».uniq   «numbers».map { |n| n * 2 }
«numbers».select(&:even?)   «numbers».sort_by { |n| n % 3 }
«numbers».sort { |a, b| b % 4 <=> a % 4 }
(«small»..«small»).to_a   «small».times.map { |i| i }   («numbers» - «numbers»)
(«numbers» & «numbers»)   «numbers».rotate(«small»)   1.upto(«small»).to_a
"""
LIST = """
«numbers»   «numbers»   «text».split   «text».split(«text»)   «text».split(«pattern»)
«text».split(«pattern», «small»)   «text».split(',', «small»)   «text».split(' ', «small»)
«text».chars   «text».lines   «text».scan(«pattern»)   «text».match(«pattern»).to_a   [«any», «any»]
[*«any», 1]   Array(«any»)   «list».flatten   «list».flatten(1)   «list».compact   «list».uniq
«list».sort   «list».sort_by(&:to_s)   «list».sort_by { |x| x.to_s.size }   «list».first(«small»)
«list».last(«small»)   «list».drop(«small»)   «list»[«range»].to_a   «list»[«small», «small»].to_a
(«list» + «list»)   («list» | «list»)   («list» - «list»)   «list».zip(«list»)
«list».product(«list»)
«list».map { |x| "<#{x}>" }   «list».map { |a, b| [b, a] }   «list».flat_map { |x| x }
«list».reject(&:nil?)   «list».filter_map { |x| x }   «list».partition { |x| x.is_a?(«class») }
«list».each_slice(2).to_a   «list».each_with_index.map { |x, i| [i, x] }   «list».grep(«pattern»)
«list».map.with_index(1) { |x, i| [i, x] }   «list».values_at(0, «small»)   «list».transpose
«hash».keys   «hash».values   «hash».to_a   «hash».sort   «hash».map { |k, v| "#{k}=#{v}" }
«hash».map { |pair| pair }   «hash».sort_by { |k, v| v.to_s }   «hash».flatten   «hash».first(1)
«hash».each_with_index.map { |(k, v), i| [i, k] }   «hash».find { |k, v| v }.to_a
"""
HASH = """
{ «text» => «any», «any» => 1 }   { a: «any» }   «hash».merge(«hash»)   «hash».invert
«hash».compact
«hash».select { |k, v| v }   «hash».reject { |k| k == 'a' }   «hash».transform_values(&:to_s)
«hash».transform_keys { |k| k.to_s.upcase }   «hash».slice('a', «text»)   «hash».except(«text»)
«hash».sort.to_h   Hash[«hash».to_a]   «list».group_by { |x| x.to_s.size }   «hash».dup
«list».to_h { |x| [x, 1] }   «list».zip(«list»).to_h   «hash».to_h { |k, v| [v, k] }
"""
VALUE = """
«list».first   «list».last   «list»[«small»]   «list».min   «list».max_by { |x| x.to_s.size }
«list».fetch(«small», 'none')   «hash»[«text»]   «hash».fetch('a', «any»)   «hash».dig('a', 0)
«list».find { |x| x }   «value»&.to_s   «hash».min_by { |k, v| k.to_s }   «list».sum
"""
CHANGE = """
push(«any»)   unshift(«any», 1)   pop   shift   concat(«list»)   insert(«small», «any»)   uniq!
delete(«any»)   compact!   flatten!   reverse!   map!(&:to_s)   select! { |x| x }   sort_by!(&:to_s)
"""
PATTERN = r"""
/a/   /(\w)(\d)?/   /\s+/   /[.,]/   /^/   /$/   //   /(?<n>[a-z]+)/i   /\A./m   %r{/+}   /\//
/ /   /(,)|-/   /\b/   /#{@count}/   /[^\w-]/i   /e # note/x   /(?i:W)/   /\n/   /é|日/
"""

FORMS = {
    sort: (forms(leaves), forms(compounds))
    for sort, leaves, compounds in [
        ("text", r"""@text   @text   @name   @name   'a'   ''   ' '   "\n"   '.'   "É\t" """, TEXT),
        ("integer", "@count   @count   0   7   255   1_000   0x1f   010   (-4)", INTEGER),
        ("small", "0   1   1   2   3   5   (-1)   (-2)   @count", ""),
        ("float", "@ratio   @ratio   0.5   2.675   1e3   (-1.5)   0.0", FLOAT),
        ("test", "true   false   nil   @value   @unset", TEST),
        ("numbers", "@ports   @ports   [3, 1, 2]   [1, 1.0, 2]", NUMBERS),
        ("list", "@list   @names   @names   @ports   []   %w[b a c]   [[1, 2], [3, 4]]", LIST),
        ("hash", "@table   @table   ({})   ({ 'b' => 1, 'a' => [2] })", HASH),
        ("value", "@value   @value   nil   :name", VALUE),
        ("change", CHANGE, ""),
        ("pattern", PATTERN, ""),
        ("range", "«small»..«small»   «small»...«small»   1..   0..-2", ""),
        ("replacement", r"""''   '-'   '\1'   '<\0>'   '\\\\'   "\\'"   @text""", ""),
        (
            "letters",
            r"""'a-z'   'A-Z'   '.-'   '_'   ''   '^a'   'a-cé'   "\n"   '-a'   @text""",
            "",
        ),
        ("class", "String   Array   Hash   Integer   Numeric   NilClass   TrueClass", ""),
    ]
}
