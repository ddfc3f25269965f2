// Words whose meaning is known. They rule out lines that would contradict them, and put a plan in
// doubt. No step is made from them, and wording that has none of them is the model's to judge.

const words = (english: string, chinese: string, flags = "u") =>
  new RegExp(String.raw`\b(?:${english})(?!\w)|${chinese}`, flags);
const cue = (english: string, chinese: string) => words(english, chinese, "gu");

export const CUES = {
  left: cue("left(?:wards?)?|(?<=to )port|(?:counter|anti)[ -]?clockwise|ccw", "左(?!右)|逆时针"),
  right: cue(
    "(?<=(?:turn|turning|rotate|\\ba|the|#) )right(?! (?:now|away|a?round)\\b)|(?<=turn )right(?= now)|(?<!all |that's )right(?:wards?)?(?! (?:now|away|here|there|after|back|to|over|up|on|ahead|a?round)\\b)|(?<!(?:counter|anti)[ -])clockwise|cw|starboard",
    "(?<!左)右|顺时针",
  ),
  around: cue(
    "(?:turn|spin|rotate|swing|flip|pivot)(?: yourself| the robot| it| back)? a?round|u[ -]?turn|about[ -](?:face|turn)|(?:face|turn) (?:the )?(?:other|opposite) (?:way|direction)",
    "[掉调][个过]?头|转[个过]?身|[向往朝]后转",
  ),
  forward: cue("forwards?|ahead|advance|onwards?", "前进|前行|前移|[向往朝]前|直[行走]"),
  back: cue(
    "back(?:wards?|ing|up)?|astern|revers(?:e|ing)|retreat|rearwards?|withdraw",
    "[向往朝][后回](?!转)|后移|退|倒",
  ),
  stop: cue(
    "e?stop|halt|freeze|brake|abort|hold (?:still|it)|don't move",
    "停|别动|不要动|站住|刹车",
  ),
  again: cue(
    "(?:again|repeat|once more|one more time|same|do (?:that|it|this))(?:(?: that| it| thing)? (?:again|once more|one more time))?",
    "再[来做走]?一[次遍]|再?重复|再来",
  ),
  undo: cue(
    "undo|(?:go|come|head|turn|drive|get|move) back|return|reverse (?:that|it)|(?:other|opposite) (?:way|direction)",
    "撤[销回]|回[去来]|返回|退回|原[路来位处]|反方向",
  ),
};
export type Cue = keyof typeof CUES;

export const TOPICS = {
  position: words(
    "where|position|locat\\w+|pose|heading|facing|coordinates|are you at",
    "哪|位置|坐标|朝向|什么地方",
  ),
  battery: words("batter\\w+|charged?|power|energy", "电"),
  obstacles: words(
    "obstacles?|clear|free|blocked|blocking|see|look|observe|scan|surroundings|nearby|near|nearest|close|closest|anything|far|room|space|front|ahead|behind|around you",
    "障碍|[前后][面方]|周围|看|多远|挡|观察",
  ),
  status: words(
    "status|state|moving|stopped|faults?|errors?|ok|okay|wrong|how are you|doing",
    "状态|故障|在动|移动吗|正常|在做|情况",
  ),
  places: words("places|locations|destinations|waypoints|can you go", "地点|哪些|能去"),
};
export type Topic = keyof typeof TOPICS;

/** Tells "turn left 1 m on" from "1 m to the left", which no base can do. */
export const TURNING = words(
  "turn\\w*|rotat\\w+|spin|pivot|swing|swivel|veer|steer|face|an? (?:\\S+ )?(?:left|right)",
  "[转拐旋]",
);

/** Work other than moving. */
export const CHORE = words(
  "open|close(?! to)|shut|(?:un)?lock|clean|sweep|mop|wash|paint|fix|repair|pick|grab|fetch|carry|deliver|lift|raise|lower|push|(?:un)?load|(?:turn|switch) (?:on(?! the spot| your)|off)|rename|delete|remove|jump|fly|climb",
  "打开|关[上闭掉]|开门|打扫|清[扫洁理]|[搬拿取抓捡擦锁]|[举抬]起|删除|[飞跳爬]",
);

/** Something other than the robot and its places, such as "the box". "Down the aisle" is no matter. */
export const THING =
  /(?<!\b(?:down|up|along|on|in|across|through|for|towards?) )\b(?:the|my|this|some) (?!robot|base|battery|same|other|opposite|way|distance|total|speed|turn|spot|point|position|location|coordinates?|place|moment|time|instant|left|right|clockwise|counter|anti|forward|backward|reverse|rear)[a-z]+|[把将](?!机器人|车|方向|#)\S{1,2}/u;

/** Sounds like a question, a condition or a denial, and is only good manners. */
export const COURTESY = cue(
  "why don't you|why not|how about|(?:if|when) you (?:can|could|would|please|don't mind|(?:get|have) a (?:chance|moment|minute|second))|if possible|is it possible|are you able",
  "能不能|可不可以|好不好|行不行",
);

/** Each makes an instruction mean something that no plan of plain steps can. @ is a place. */
export const DOUBTS = {
  negated: words(
    "don't|dont|do not|never|not|no need|shouldn't|mustn't|stop \\w+ing|cancel",
    "不[要用准许能去]|(?<![特分识])别|禁止|勿|取消",
  ),
  conditional: words(
    "if|unless|until|till|when(?! (?:you(?:'re|'ve| get| are| arrive| reach| have)|done|finished|ready))|whenever|while|or|tomorrow|tonight|later|forever",
    "如果|假如|要是|除非|直到|或者|还是|明天",
  ),
  asked: words(
    "^(?:what|where|how|why|which|who|is|are|did|does|was|were|have you|has)",
    "多远|多少|哪|是否|是不是|为什么|了吗",
  ),
  ambiguous: /^right[,.!] (?!then|and)/u,
  vague: words(
    "a (?:little|bit|tad|touch|few)|slight(?:ly)?|somewhat|half ?way",
    "一点|一些|稍|几[米步度]",
  ),
  relative: words(
    "away from|avoid(?:ing)?|except|without|behind|beyond|past|(?:face|facing|look at|point at|turn to|turn towards?) (?:the )?@|(?:around|of) (?:the )?@|sideways|strafe|diagonal(?:ly)?|square|circle|radius|arc|zig-?zag|north|south|east|west",
    "远离|避开|绕|面[向朝对]|转向 ?@|后面|平移|横移|方形|半径|[向往朝][东南西北]",
  ),
};
export type Doubt = keyof typeof DOUBTS;

/** Comes before a place that is where the robot starts. */
export const ORIGIN = /(?:\b(?:from|leave|leaving)(?: the)?|从|离开) ?$/u;
/** "the north gate" and "gate b" are not the gate. */
export const OTHER_PLACE = {
  before:
    /(?:\b(?:the|to) (?!(?:the|to|go|get|visit|reach|head|return|come|your|our|my|its) )(?:[a-z'-]+ )(?<! (?:then|and|to|at|via) )|[东南西北侧新旧老楼号] ?|另一个 ?)$/u,
  after: /^ (?:[b-hj-z]|one|a(?= ?$|[,.]))\b/u,
};

export const SLOWLY = words("slow(?:ly)?|gently|carefully", "慢");
export const SAME_AMOUNT =
  /^(?:(?:the |that )?same (?:distance|angle|amount)|(?:同样|相同|一样)的?(?:距离|角度))/u;

/** Starts a clause that asks for something more. */
export const SEQUEL = cue(
  "and|then|followed by|after that|afterwards|next(?! to)|finally",
  "然后|接着|随后|最后|并且?|再(?![来做]?一[次遍])|[之以]后",
);
/** Ends a clause, and promises nothing about the next. */
export const PAUSE = cue(
  "before|after|but|so|because|since|once(?! more| again)",
  "[,;!?。、]|\\.(?!\\d)|(?<![向往朝然之以最随])后(?![退移面转方])",
);
/** Says the steps in another order than that in which they happen. */
export const INVERSION = words(
  "^before|(?<=\\w |[@#] )(?<!(?:and|then) )(?:after(?! (?:that|which|this|you're done))|once you)|but first|before that|(?<=@.*)(?:via|by way of|through(?: the)? @)|(?<=left |right |round |# )at(?: the)? @",
  "之前|以前|(?<=@.*)(?:途经|经过|路过)",
);

/** A clause of only these asks for no step. */
export const FILLER = cue(
  "please|thanks|thank you|ok|okay|now|just|so|also|first|stop|wait|stay|park|halt|hold|there|here|for me|you|are|done|that's|it|that|is|all|go|move|drive|keep|continue|straight|ahead|recharge|charge|the|another|more|up|hurry|put|stand by|be|a dear|do|me|a favou?r|when|once|get|arrived?|finish(?:ed)?|you're",
  "请|谢谢|吧|了|先|停[下止住车]?|等[待着我]?|待命|在?那[里儿]|原地|即可|就行|充电|[到完]了?|[^\\p{L}\\p{N}]",
);
/** A reply of only these, beside its amount, place or side, answers the planner's question. */
export const REPLY_FILLER = cue(
  "i|meant?|said|sorry|oh|no|yes|the|to|by|about|please|just|make it|ok|okay|then|instead",
  "我|说|的|是|吧|向|往|边|就|大[约概]|[^\\p{L}\\p{N}]",
);
