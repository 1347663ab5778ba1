(** Bounds on programs by interval arithmetic, with the Interval library: [enclosure].

    Interval's floats here are pairs of Coq's own integers. Its machine floats are faster,
    but would bring some sixty axioms. *)

From Interval Require Import Xreal Basic Interval Float_full Specific_ops Specific_stdz.
From Coq Require Import QArith Qreals Qround Reals List Lra Lia Bool.
From Lemmaformer Require Import Model Fractions Calculus ErrorFunction Expressions Programs.
Import ListNotations.
Open Scope R_scope.

Module F := SpecificFloat StdZRadix2.
Module I := FloatIntervalFull F.
Module J := IntervalExt I.

Notation has a x := (contains (I.convert a) (Xreal x)).

(** * Between fractions and Interval's intervals *)

Definition fraction_of (x : F.type) : option Q :=
  match F.toF x with
  | Basic.Fnan => None
  | Basic.Fzero => Some 0%Q
  | Basic.Float negative m e =>
      let z := if negative then Zneg m else Zpos m in
      Some match e with
           | Z0 => z # 1 | Zpos p => z * Z.pow_pos 2 p # 1 | Zneg p =>
             Qred ((z # 1) / (Z.pow_pos 2 p # 1))
           end
  end.

Lemma fraction_of_value x q : fraction_of x = Some q -> F.toX x = Xreal (Q2R q).
Proof.
  unfold fraction_of, F.toX. destruct (F.toF x) as [| |s m e]; intros E; [discriminate|..].
  - injection E as <-. now to_reals.
  - apply (f_equal (fun o => match o with Some a => a | None => q end)) in E. rewrite <- E.
    destruct e; cbv beta iota zeta; unfold Qdiv; now to_reals.
Qed.

Definition encloses (s : option span) (x : R) : Prop :=
  match s with Some s => within s x | None => True end.

Definition both (f : span -> span -> option span) (a b : option span) : option span :=
  match a, b with Some s, Some t => f s t | _, _ => None end.

Definition meets (goal : span) (found : option span) : bool :=
  match found with Some s => subset s goal | None => false end.

Lemma meets_within goal found x : meets goal found = true -> encloses found x -> within goal x.
Proof. destruct found; [apply within_subset|discriminate]. Qed.

(** * Where [squeezed] is known to be its first argument, and where to be small *)

Definition is_idle (w : Q) (a b : option span) : bool :=
  match a, b with
  | Some s, Some t =>
      let least := qmax (low t) (- high t) in Qle_bool (size s) least || negb (Qle_bool least w)
  | _, _ => false
  end.

Lemma is_idle_value w a b x y :
  is_idle w a b = true -> encloses a x -> encloses b y -> squeezed (Q2R w) x y = x.
Proof.
  destruct a as [s|], b as [t|]; try discriminate. intros H S%within_size T. apply squeezed_idle.
  unfold is_idle, encloses, within in *. apply orb_prop in H as [H|H]; to_reals; by_cases; lra.
Qed.

Definition cut_span (w : Q) (b : option span) : option span :=
  match b with
  | Some t => if Qle_bool (size t) w then Some (Span (- size t) (size t)) else None
  | None => None
  end.

Lemma cut_span_encloses w b x y : encloses b y -> encloses (cut_span w b) (squeezed (Q2R w) x y).
Proof.
  destruct b as [t|]; [|trivial]. intros T%within_size. cbn [cut_span].
  destruct Qle_bool eqn:E; [|exact Logic.I]. apply at_most in E.
  unfold encloses, within, squeezed; cbn [low high]. rewrite Q2R_opp.
  assert (A : 0 <= Rabs y <= Q2R (size t)) by (by_cases; lra). revert A. generalize (Rabs y).
  intros b A. by_cases; lra.
Qed.

Definition span_of (a : I.type) : option span :=
  match a with
  | Float.Ibnd l u =>
      match fraction_of l, fraction_of u with Some a, Some b => Some (Span a b) | _, _ => None end
  | Float.Inan => None
  end.

Lemma span_of_encloses a x : has a x -> encloses (span_of a) x.
Proof.
  destruct a as [|l u]; [trivial|]. cbn [span_of I.convert].
  destruct (fraction_of l) eqn:L; [|now simpl]. destruct (fraction_of u) eqn:U; [|now simpl].
  apply fraction_of_value in L, U. destruct andb; [|simpl; lra].
  change I.F.toX with F.toX. now rewrite L, U.
Qed.

Section AtOnePrecision.
  Variable bits : positive.
  Let precision := F.PtoP bits.

  Definition around (q : Q) : I.type :=
    I.div precision (I.fromZ precision (Qnum q)) (I.fromZ precision (Zpos (Qden q))).

  Lemma around_has q : has (around q) (Q2R q).
  Proof. apply J.div_correct; apply I.fromZ_correct. Qed.

  Definition interval_of (s : span) : I.type := I.join (around (low s)) (around (high s)).

  Lemma interval_of_has s x : within s x -> has (interval_of s) x.
  Proof. apply J.join_correct; apply around_has. Qed.

  (** * Interval arithmetic, which is exact on short fractions *)

  Definition outwards (a b : Q) : option span := Some (Span (round_down bits a) (round_up bits b)).

  Lemma outwards_encloses a b x : Q2R a <= x <= Q2R b -> encloses (outwards a b) x.
  Proof.
    pose proof (round_down_le bits a). pose proof (round_up_ge bits b).
    unfold outwards, encloses, within; cbn [low high]. lra.
  Qed.

  Definition span_sum (s t : span) := outwards (qadd (low s) (low t)) (qadd (high s) (high t)).

  Definition span_scaled (w : Q) (s : span) : span :=
    if Qle_bool 0 w then Span (qmul w (low s)) (qmul w (high s))
    else Span (qmul w (high s)) (qmul w (low s)).

  Lemma within_scaled w s x : within s x -> within (span_scaled w s) (Q2R w * x).
  Proof. unfold within, span_scaled. destruct Qle_bool eqn:E; cbn [low high]; to_reals; nra. Qed.

  Definition span_product (s t : span) :=
    let h := hull (span_scaled (low s) t) (span_scaled (high s) t) in outwards (low h) (high h).

  Lemma span_product_encloses s t x y : within s x -> within t y ->
    encloses (span_product s t) (x * y).
  Proof.
    intros S T. apply outwards_encloses.
    pose proof (within_hull _ (span_scaled (high s) t) _ (or_introl (within_scaled (low s) _ _ T)))
      as A.
    pose proof (within_hull (span_scaled (low s) t) _ _ (or_intror (within_scaled (high s) _ _ T)))
      as B.
    unfold within in *. clear T. destruct (Rle_dec 0 y); nra.
  Qed.

  Definition on_intervals (f : primitive) : I.type -> I.type :=
    match f with
    | PPower k => fun a => I.power_int precision a k
    | PAbs => I.abs | PSqrt => I.sqrt precision | PExp => I.exp precision | PLn => I.ln precision
    | PSin => I.sin precision | PCos => I.cos precision | PTan => I.tan precision
    | PAtan => I.atan precision
    end.

  Definition span_call (f : primitive) (s : span) := span_of (on_intervals f (interval_of s)).

  Lemma span_call_encloses f s x : within s x -> encloses (span_call f s) (primitive_value f x).
  Proof.
    intros H%interval_of_has. apply span_of_encloses. revert H.
    destruct f; cbn [on_intervals primitive_value].
    - apply J.power_int_correct.
    - apply J.abs_correct.
    - apply J.sqrt_correct.
    - apply J.exp_correct.
    - apply J.ln_correct.
    - apply J.sin_correct.
    - apply J.cos_correct.
    - apply J.tan_correct.
    - apply J.atan_correct.
  Qed.

  Definition positive_root (s p : span) : option span :=
    span_of (I.exp precision (I.mul precision (interval_of p) (I.ln precision (interval_of s)))).

  Lemma positive_root_encloses s p x y : within s x -> within p y ->
    encloses (positive_root s p) (Rpower x y).
  Proof.
    intros S P. apply span_of_encloses, J.exp_correct, J.mul_correct; [|apply J.ln_correct];
      now apply interval_of_has.
  Qed.

  (** Where the base reaches 0, the power lies between 0 and its value at the upper end. *)
  Definition span_root (s p : span) : option span :=
    if negb (Qle_bool (low s) 0) then positive_root s p
    else if Qle_bool (high s) 0 then Some (Span 0 0)
    else if Qle_bool 0 (low p)
      then option_map (fun top => Span 0 (high top)) (positive_root (Span (high s) (high s)) p)
    else None.

  Lemma span_root_encloses s p x y : within s x -> within p y ->
    encloses (span_root s p) (power x y).
  Proof.
    intros S P. unfold span_root, power. destruct (Qle_bool (low s) 0) eqn:L; cbn [negb].
    2: { destruct Rlt_dec; [now apply positive_root_encloses|]. unfold within in S. to_reals. lra. }
    destruct (Qle_bool (high s) 0) eqn:H.
    { unfold encloses, within in *; cbn [low high]. to_reals. destruct Rlt_dec; lra. }
    destruct (Qle_bool 0 (low p)) eqn:E; [|exact Logic.I].
    assert (T : within (Span (high s) (high s)) (Q2R (high s))) by (split; apply Rle_refl).
    apply (positive_root_encloses _ _ _ _) with (2 := P) in T.
    destruct positive_root; [|exact Logic.I].
    unfold option_map, encloses, within in *; cbn [low high]. to_reals.
    assert (Pos : forall x, 0 < Rpower x y) by (intros; apply exp_pos).
    pose proof (Pos x). pose proof (Pos (Q2R (high s))). destruct Rlt_dec; [|lra].
    assert (Rpower x y <= Rpower (Q2R (high s)) y) by (apply Rle_Rpower_l; lra). lra.
  Qed.

  (** * The area under the bell curve *)

  Definition bell_on (a : I.type) : I.type := I.exp precision (I.neg (I.sqr precision a)).

  Lemma bell_on_has a x : has a x -> has (bell_on a) (bell x).
  Proof.
    intros H. unfold bell. rewrite <- Rsqr_pow2.
    now apply J.exp_correct, J.neg_correct, J.sqr_correct.
  Qed.

  (** The sum and the next term of the series, given 2 x^2. *)
  Fixpoint series_on (n : nat) (ratio : I.type) : I.type * I.type :=
    match n with
    | O => (I.fromZ precision 0, I.fromZ precision 1)
    | S k => let earlier := series_on k ratio in
             let addend := I.div precision (snd earlier) (I.fromZ precision (odd_number k)) in
             (I.add precision (fst earlier) addend, I.mul precision addend ratio)
    end.

  Lemma series_on_has n ratio x : has ratio (2 * (x * x)) ->
    has (fst (series_on n ratio)) (series_sum n x) /\
    has (snd (series_on n ratio)) (series_term n x).
  Proof.
    intros H. unfold series_sum. induction n as [|k [A T]]; cbn [series_on series_term Sum fst snd].
    - split; apply I.fromZ_correct.
    - pose proof (J.div_correct precision _ _ _ _ T (I.fromZ_correct precision (odd_number k))).
      split; [now apply J.add_correct|now apply J.mul_correct].
  Qed.

  Definition area_by_series (q : Q) : I.type :=
    let a := around q in
    let found := series_on (Z.to_nat (Qceiling (3 * q * q) + Zpos bits / 2))
      (around (2 * (q * q))) in
    I.mul precision a
      (I.add precision (I.mul precision (bell_on a) (fst found))
        (I.join (I.fromZ precision 0) (snd found))).

  Lemma area_by_series_has q : has (area_by_series q) (area (Q2R q)).
  Proof.
    unfold area_by_series. set (n := Z.to_nat _).
    destruct (area_series n (Q2R q)) as (rest & R & ->).
    destruct (series_on_has n (around (2 * (q * q))) (Q2R q)) as [A T].
    { rewrite <- (Q2R_whole 2), <- !Q2R_mult. apply around_has. }
    apply J.mul_correct, J.add_correct; [apply around_has|..].
    - apply J.mul_correct; [apply bell_on_has, around_has|exact A].
    - revert R. apply J.join_correct; [apply I.fromZ_correct|exact T].
  Qed.

  (** Far out, the series would be long, and the area hardly grows. *)
  Definition area_at (q : Q) : I.type :=
    let far := Z.sqrt (Zpos bits) + 1 # 1 in let c := qmax (- far) (qmin q far) in
    I.add precision (area_by_series c)
      (I.mul precision (bell_on (interval_of (hull (Span c c) (Span q q)))) (around (qsub q c))).

  Lemma area_at_has q : has (area_at q) (area (Q2R q)).
  Proof.
    unfold area_at. set (c := qmax _ _). clearbody c.
    destruct (area_mean (Q2R c) (Q2R q)) as (t & T & ->). rewrite <- Q2R_qsub.
    apply J.add_correct, J.mul_correct, around_has; [apply area_by_series_has|].
    apply bell_on_has, interval_of_has. unfold within, hull, is_between in *; cbn [low high].
    to_reals. by_cases; lra.
  Qed.

  Definition span_area (s : span) : option span :=
    let a := area_at (low s) in
    span_of (I.join a (if Qeq_bool (low s) (high s) then a else area_at (high s))).

  Lemma span_area_encloses s x : within s x -> encloses (span_area s) (area x).
  Proof.
    intros [L%area_rises H%area_rises]. apply span_of_encloses. generalize (conj L H).
    apply J.join_correct; [apply area_at_has|].
    destruct Qeq_bool eqn:E; [rewrite <- (equal_fractions _ _ E)|]; apply area_at_has.
  Qed.

  (** * Programs *)

  Fixpoint span_horner (p : list Q) (s : option span) : option span :=
    match p with
    | [] => Some (Span 0 0)
    | c :: rest => both span_sum (Some (Span c c)) (both span_product s (span_horner rest s))
    end.

  Fixpoint enclosure (box : list span) (p : program) : option span :=
    match p with
    | PVar i => nth_error box i
    | PNum q => Some (Span q q)
    | PPi => span_of (I.pi precision)
    | PAdd a b => both span_sum (enclosure box a) (enclosure box b)
    | PMul a b => both span_product (enclosure box a) (enclosure box b)
    | PMax a b => both (fun s t => Some (Span (qmax (low s) (low t)) (qmax (high s) (high t))))
                    (enclosure box a) (enclosure box b)
    | PRoot a b => both span_root (enclosure box a) (enclosure box b)
    | PCall f a => match enclosure box a with Some s => span_call f s | None => None end
    | PPolynomial c a => span_horner c (enclosure box a)
    | PArea a => match enclosure box a with Some s => span_area s | None => None end
    | PSqueezed w a b =>
        let s := enclosure box a in let t := enclosure box b in
        if is_idle w s t then s else cut_span w t
    end.

  Lemma both_encloses f a b x y z : encloses a x -> encloses b y ->
    (forall s t, within s x -> within t y -> encloses (f s t) z) -> encloses (both f a b) z.
  Proof. destruct a, b; simpl; auto. Qed.

  Lemma span_sum_encloses s t x y : within s x -> within t y -> encloses (span_sum s t) (x + y).
  Proof. unfold within. intros S T. apply outwards_encloses. to_reals. lra. Qed.

  Lemma point_encloses q : encloses (Some (Span q q)) (Q2R q).
  Proof. split; apply Rle_refl. Qed.

  Theorem enclosure_encloses box xs p :
    Forall2 within box xs -> encloses (enclosure box p) (result xs p).
  Proof.
    intros Box. induction p as [i|q| |a A b B|a A b B|a A b B|a A b B|f a A|c a A|a A|w a A b B];
      cbn [enclosure result].
    - revert i. induction Box; intros [|i]; simpl; auto.
    - apply point_encloses.
    - apply span_of_encloses, I.pi_correct.
    - apply (both_encloses _ _ _ _ _ _ A B). intros s t. apply span_sum_encloses.
    - apply (both_encloses _ _ _ _ _ _ A B). intros s t. apply span_product_encloses.
    - apply (both_encloses _ _ _ _ _ _ A B). clear. unfold encloses, within; cbn [low high].
      intros s t. to_reals. by_cases; lra.
    - apply (both_encloses _ _ _ _ _ _ A B). intros s t. apply span_root_encloses.
    - destruct (enclosure box a); [now apply span_call_encloses|exact Logic.I].
    - induction c as [|q c IH]; cbn [span_horner horner];
        [rewrite <- (Q2R_whole 0); apply point_encloses|].
      eapply both_encloses; [apply point_encloses| |intros s t; apply span_sum_encloses].
      apply (both_encloses _ _ _ _ _ _ A IH). intros s t. apply span_product_encloses.
    - destruct (enclosure box a); [now apply span_area_encloses|exact Logic.I].
    - destruct is_idle eqn:E;
        [now rewrite (is_idle_value _ _ _ _ _ E A B)|now apply cut_span_encloses].
  Qed.
End AtOnePrecision.
