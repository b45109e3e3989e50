# The sentences of reasons. In a translation, {0} and {1} are the numbers of the key, in order.

"{signal}: {value} (genuine accounts: typically {usual})": "{signal}：{value}（正常账号通常为 {usual}）"
"{signal}: yes (genuine accounts: typically no)": "{signal}：是（正常账号通常为“否”）"
"{signal}: no (genuine accounts: typically yes)": "{signal}：否（正常账号通常为“是”）"
"{signal}: {value}": "{signal}：{value}"
"{signal}: like fake accounts": "{signal}与虚假账号相似"
"{signal}: like genuine accounts": "{signal}与正常账号相似"
too little is known about this account: 该账号的信息太少
it is unlike the accounts that the model was trained on: 该账号与模型的训练样本差异较大
nothing that it did is evidence enough: 其行为尚不足以作为判定依据
no signal stands out: 没有突出的特征

# Values
yes: 是
no: 否
not known: 未知
"{} s": "{} 秒"
"{} minutes": "{} 分钟"
"{} hours": "{} 小时"
"{} days": "{} 天"

# What was counted
"follows {} accounts and has {} followers": "关注 {} 人，粉丝 {} 人"
"follows {} accounts and has {} posts": "关注 {} 人，累计发博 {} 条"
"has {} posts and {} followers": "累计发博 {} 条，粉丝 {} 人"
"has {} posts and has liked {}": "累计发博 {} 条，点赞 {} 次"
"its quietest six hours of the day hold {} of its {} active hours": "在 {1} 个有发博的小时中，有 {0} 个落在它一天里最不活跃的六小时内"
"{} of {} pauses last a minute or less": "{1} 次发博间隔中有 {0} 次不超过一分钟"
"{} of {} pauses last {duration}": "{1} 次发博间隔中有 {0} 次为 {duration}"
"{} of {} posts came at {} minutes past the hour": "{1} 条博文中有 {0} 条发布于每小时的第 {2} 分"
"posted at {} UTC on {} days": "有 {1} 天都在 {0}（UTC）发博"
"posted at {} UTC{} on {} days": "有 {2} 天都在 {0}（UTC{1}）发博"
"{} of {} posts have a link": "{1} 条博文中有 {0} 条带链接"
"{} of {} posts give contact details": "{1} 条博文中有 {0} 条留有联系方式"
"{} of {} posts advertise or offer a prize": "{1} 条博文中有 {0} 条是广告或抽奖"
"{} of {} posts repeat an earlier text": "{1} 条博文中有 {0} 条与此前的内容重复"
"{} of {} posts open as an earlier one does": "{1} 条博文中有 {0} 条的开头与此前的博文相同"
"{} of {} posts reply to someone": "{1} 条博文中有 {0} 条是回复"
"{} of {} posts mention someone": "{1} 条博文中有 {0} 条 @ 了他人"
"{} of {} posts have emoji or laughter": "{1} 条博文中有 {0} 条带表情或笑声词"
"{} of {} posts are a few words long": "{1} 条博文中有 {0} 条只有寥寥数语"
"{} of {} posts link to one site, {site}": "{1} 条博文中有 {0} 条链接到同一网站：{site}"

# Clusters
"in cluster {}, where {} of {} labelled accounts are fake": "属于第 {0} 类，该类 {2} 个已标注账号中有 {1} 个是虚假账号"
"in cluster {}, where {} of {} labelled accounts are fake: {trait}": "属于第 {0} 类，该类 {2} 个已标注账号中有 {1} 个是虚假账号：{trait}"
"{trait} ({ours} against {theirs})": "{trait}（{ours}，其他账号为 {theirs}）"
"high {signal}": "{signal}偏高"
"low {signal}": "{signal}偏低"
"high {signal}, high {signal2}": "{signal}偏高，{signal2}偏高"
"high {signal}, low {signal2}": "{signal}偏高，{signal2}偏低"
"low {signal}, high {signal2}": "{signal}偏低，{signal2}偏高"
"low {signal}, low {signal2}": "{signal}偏低，{signal2}偏低"
"{}: {name} ({})": "{0}：{name}（{1}）"
typical accounts: 普通账号
posts like those of fake accounts, most of all “{text}”: 博文与虚假账号的相似，尤其是“{text}”
posts like those of genuine accounts, most of all “{text}”: 博文与正常账号的相似，尤其是“{text}”
"{} of {} pictures repeat an earlier one": "{1} 张图片中有 {0} 张与之前发过的重复"
"{} of {} pictures are also posted by other accounts": "{1} 张图片中有 {0} 张其他账号也发过"
