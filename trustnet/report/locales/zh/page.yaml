# The words of the page. Its template and scripts fill each {}.

genuine: 正常
uncertain: 存疑
fake: 虚假
"trustnet: {} accounts": "trustnet：{} 个账号"
"; ": "；"
"{}: {}": "{}：{}"
Close: 关闭
"Show more ({} left)": "显示更多（还有 {} 项）"

# Overview
Overview: 概览
Accounts: 账号
Groups: 群组
Patterns: 整体规律
Accuracy: 准确度
"Read: accounts {}, posts {}, pictures {}, labels {}.": "共读取 {} 个账号、{} 条博文、{} 张图片、{} 条标注。"
"Repeated posts dropped: {}.": "已去除 {} 条重复博文。"
"Rows that joined no account: {}.": "有 {} 行数据对应不到账号。"
"Records with no account or public post: {}.": "有 {} 条记录不含账号或公开博文。"
"Times are in {}.": "时区：{}。"
Asia/Shanghai: 北京时间
"The model ({}) learnt from {} labels. Its probabilities assume that {}% of accounts are fake, and “fake” starts at {}.": "模型（{}）由 {} 条标注训练而成。计算概率时假定虚假账号占 {}%，概率达到 {} 才可能判为“虚假”。"
A score is a reason to look at an account, not proof.: 得分只是核查的线索，不能当作定论。
"Judging by {} labelled genuine accounts, {}% of genuine accounts reach {} (95% interval: {}% to {}%).": "根据 {} 个已标注的正常账号估计，有 {}% 的正常账号会达到 {}（95% 置信区间：{}% 至 {}%）。"
"Signals that have drifted from training: {}. Its probabilities and rates may not hold here.": "有 {} 项特征的分布已偏离训练数据，训练时得到的概率和误报率在此未必成立。"
"Accounts that have:": "具备各项数据的账号数："
"No account has:": "所有账号均缺少："
"The report has no {}.": "本报告未能给出{}。"
topics: 主题
follower counts: 粉丝数
a name: 昵称
a description: 简介
a creation date: 注册日期
posts with text: 博文正文
posting dates: 发博日期
times of day: 发博时刻
repost flags: 是否转发
like counts: 点赞数
posting apps: 客户端
picture counts: 配图数量
pictures: 图片

# The table
Search ids, names and reasons: 搜索 ID、昵称或判定依据
Account: 账号 ID
Name: 昵称
Probability: 虚假概率
Verdict: 判定
Group: 群组
Reasons: 判定依据
Your label: 你的标注
every verdict: 全部判定
in a group or not: 不限群组
in any group: 属于某个群组
in no group: 不属于任何群组
marked or not: 不限标注
not marked: 未标注
marked genuine: 已标为正常
marked fake: 已标为虚假
in conflict: 标注有冲突
"{} of the {} accounts are listed. Name any other in --accounts.": "{1} 个账号中列出了 {0} 个，其余账号可用 --accounts 指定。"
"Accounts with posts in this file: {}. Each reason shows up to {} posts, of up to {} characters.": "本文件收录了 {} 个账号的博文。每条依据最多展示 {} 条，每条最多 {} 字。"
"{} to {} of {}": "第 {} 至 {} 行，共 {} 行"
No account matches.: 没有符合条件的账号。
Previous: 上一页
Next: 下一页
"Download these rows ({})": "下载筛选结果（{}）"

# Marks
"Download labels ({})": "下载标注（{}）"
This browser cannot store your marks. Download the labels before you close the page.: 浏览器无法保存你的标注，请在关闭页面前下载标注。
conflict: 冲突
Conflicts: 标注冲突
"Conflicts: {}": "{} 处标注冲突"
These marks in your browser differ from the labels that this report was written with. Until you choose, the report's are in force, in downloads too.: 浏览器中保存的以下标注与生成本报告时使用的标注不一致。在你做出选择之前，页面和下载的文件均以报告中的为准。
"Your mark: {}. This report: {}.": "你的标注：{}；本报告：{}。"
The mark is from a report in which this id had another name or other posts.: 该标注来自另一份报告，其中这个 ID 的昵称或博文与此处不同。
no label: 未标注
Use my mark: 以我的为准
Use the report's: 以报告为准
Use all my marks: 全部以我的为准
Use all the report's: 全部以报告为准

# An account
", with probability {}": "，虚假概率 {}"
Profile: 账号资料
id: ID
screen name: 昵称
name: 姓名
description: 简介
avatar: 头像
location: 所在地
url: 个人网址
gender: 性别
birthday: 生日
education: 教育
company: 公司
occupation: 职业
hometown: 家乡
tags: 个人标签
opened on: 注册日期
crawled on: 采集日期
"Hour of posting ({})": "发博时段（{}）"
this account: 该账号
those called genuine: 判为正常的账号
"Topics of its latest Chinese posts ({})": "最近 {} 条中文博文的主题"
no clear topic: 无明确主题
entertainment: 娱乐
finance: 财经
games: 游戏
military: 军事
politics: 时政
real estate: 房产
science: 科技
society: 社会
sports: 体育
stocks: 股票
Pictures: 图片
A picture that it posted: 该账号发布的图片
Where it may be altered: 疑似篡改的区域
"fit to the text {}": "图文一致性 {}"
"forgery {}": "伪造得分 {}"
Red marks where a picture may be altered. Screenshots, collages and filters often score as forged.: 红色为疑似篡改的区域。截图、拼图和加了滤镜的图片常被误判为伪造。
Shared with its group: 参与群组共同行为的博文
Latest posts: 最新博文
Posts: 博文
The data has no posts of this account.: 数据中没有该账号的博文。
"For every post that the model read, write the report again with:": "如需查看模型读取的全部博文，请加上此参数重新生成报告："
"This file holds no posts of this account. To see them, write the report again with:": "本文件未收录该账号的博文。如需查看，请加上此参数重新生成报告："
(a file that holds its id): （文件中写入该账号的 ID）

# Posts
"Posts: {} of {}.": "共 {1} 条，此处收录 {0} 条。"
"The posts that sound most so: {} of the {} compared.": "所比较的 {1} 条博文中最典型的 {0} 条。"
"{} after the last": "距上一条 {}"
within 2 minutes of the last: 距上一条不足 2 分钟
repost: 转发
"repost of {}": "转发自 {}"
"reply to {}": "回复 {}"
"from {}": "来自 {}"
"pictures: {}": "配图 {}"
"likes: {}": "赞 {}"
"reposts: {}": "转发 {}"
"comments: {}": "评论 {}"
Deleted or hidden.: 已删除或不可见。

# Groups
"Coordinated groups ({})": "协同群组（{}）"
"They are ranked by expected fakes, the sum of their members' probabilities. A group shows that accounts act together, not that they are fake: fans of one star do too.": "按预计虚假账号数（成员的虚假概率之和）排序。同属一个群组只说明账号行动一致，不代表它们是虚假账号：同一明星的粉丝也会如此。"
None was found.: 未发现协同群组。
Finding groups needs posts with text, times or pictures.: 发现群组需要带有正文、时间或图片的博文。
"Group {}": "群组 {}"
"expected fakes: {}": "预计虚假 {} 个"
"called fake: {}": "判为虚假 {} 个"
"{} to {}": "{} 至 {}"
"{} of them share {}": "其中 {} 个账号{}"
the same text: 发布相同的文案
nearly the same text: 发布几乎相同的文案
a reworded text: 发布同一文案的改写版
the same link: 发布相同的链接
the same picture: 发布相同的图片
a repost of the same source: 转发同一来源
posts within two minutes: 在两分钟内同时发博
What, with its first post: 共同行为及最早的博文
Members: 成员
Other accounts: 群组外账号占比
When: 时间
"These are the {} most widely shared of {}.": "共 {1} 项共同行为，以上是参与者最多的 {0} 项。"
No single act sets this group apart.: 没有哪一项行为能单独体现该群组的特点。
Who shared what: 成员与共同行为
"When each first did so ({})": "各成员首次参与的时间（{}）"
Circles are members, coloured by verdict. Squares are the rows of the table.: 圆点是成员，颜色表示判定结果；方块对应下表各行。
"{} of the {} members are drawn.": "{1} 名成员中绘出了 {0} 名。"
Mark all fake: 全部标为虚假
Mark all genuine: 全部标为正常
Show in the table: 在账号表中查看
"Marked: {}.": "已标注 {} 个。"
"Left alone, for another label or a conflict: {}.": "另有 {} 个因已有不同标注或存在冲突而未改动。"
Undo: 撤销

# Accuracy
"The model was trained on {} of the labelled accounts, so those are left out here.": "已标注账号中有 {} 个参与了模型训练，不计入此处的统计。"
"On {} labelled accounts. If they were picked by their scores, these figures do not hold for the rest.": "基于 {} 个已标注账号。如果这些账号是按得分挑选的，以下数字不适用于其余账号。"
"called {}": "判为{}"
"labelled {}": "标注为{}"
Worst mistakes: 最严重的误判
This needs labels of both genuine and fake accounts that the model was not trained on.: 需要未参与模型训练的已标注账号，且正常和虚假两类都要有。
